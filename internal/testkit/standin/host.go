package standin

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// HostSecret is the one that a Host verifies with.
const HostSecret = "whsec_c3RhbmQtaW4gZm9yIHRoZSBob3N0J3Mgc2VjcmV0"

// Host is an application that listens for status webhooks, and checks them with the specification's own library.
type Host struct {
	URL string

	mu     sync.Mutex
	answer http.HandlerFunc
	heard  []Webhook
}

// Webhook is a request whose signature was right, however it was answered.
type Webhook struct {
	ID, Body string `json:"-"`
	Type     string
	Data     struct {
		ID, BusinessUnit, Notification, Status, Reason string
		Recipient                                      struct{ ID string }
	}
}

// StartHost starts one that takes everything.
func StartHost(t testing.TB) *Host {
	verifier, err := standardwebhooks.NewWebhook(HostSecret)
	if err != nil {
		t.Fatal(err)
	}
	h := &Host{}
	h.AnswerWith(http.StatusNoContent)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		heard := Webhook{ID: r.Header.Get("Webhook-Id"), Body: string(body)}
		if err := verifier.Verify(body, r.Header); err != nil || json.Unmarshal(body, &heard) != nil {
			t.Errorf("the host refuses %s: %v", body, err)
		}
		h.mu.Lock()
		h.heard = append(h.heard, heard)
		answer := h.answer
		h.mu.Unlock()
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	h.URL = server.URL
	return h
}

// Answer sets what the host does from now on.
func (h *Host) Answer(answer http.HandlerFunc) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.answer = answer
}

// AnswerWith sets the status of the answers from now on.
func (h *Host) AnswerWith(status int) {
	h.Answer(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
}

// Heard returns every request so far.
func (h *Host) Heard() []Webhook {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.heard)
}
