// Package api is the server API: thin routes over the services, and the OpenAPI document made from them.
package api

import (
	"context"
	"log/slog"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tidings/tidings/internal/access"
	"github.com/tidings/tidings/internal/campaign"
	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/consent"
	"github.com/tidings/tidings/internal/delivery"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/entity"
	"github.com/tidings/tidings/internal/event"
	"github.com/tidings/tidings/internal/imports"
	"github.com/tidings/tidings/internal/inbox"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/problem"
	"github.com/tidings/tidings/internal/provider/preview"
	"github.com/tidings/tidings/internal/reminder"
	"github.com/tidings/tidings/internal/report"
)

// Services is what the routes call.
type Services struct {
	Keys           *access.Keys
	Directory      *directory.Directory
	Catalog        *catalog.Catalog
	Notifications  *notify.Pipeline
	Campaigns      *campaign.Service
	Imports        *imports.Service
	Messages       *delivery.Messages
	Holds          *delivery.Holds
	Tracker        *delivery.Tracker
	Ledger         *delivery.Ledger
	Consent        *consent.Service
	Inbox          *inbox.Service
	Tokens         *inbox.Tokens
	AllowedOrigins []string
	// Pages are more handlers, by pattern.
	Pages     map[string]http.Handler
	Events    *event.Service
	Entities  *entity.Service
	Reminders *reminder.Service
	Reports   *report.Service
	Providers func() []delivery.Health
	Preview   *preview.Mailbox
	// Refresh makes this process see what others have changed. It runs before every call.
	Refresh func(context.Context) error
	// Ready says why the server cannot take work, if it cannot.
	Ready func(context.Context) error
	Log   *slog.Logger
}

type server struct {
	Services
	mux     *http.ServeMux
	openAPI *huma.OpenAPI
}

// New returns the handler of every route.
func New(services Services) http.Handler {
	s := &server{Services: services, mux: http.NewServeMux(), openAPI: newDocument()}
	s.notificationRoutes()
	s.messageRoutes()
	s.holdRoutes()
	s.unitRoutes()
	s.recipientRoutes()
	s.groupRoutes()
	s.importRoutes()
	s.campaignRoutes()
	s.catalogRoutes()
	s.keyRoutes()
	s.consentRoutes()
	s.usageRoutes()
	s.webhookRoutes()
	s.inboxRoutes()
	s.eventRoutes()
	s.reportRoutes()
	s.inboxAdminRoutes()

	for pattern, handler := range s.Pages {
		s.mux.Handle(pattern, handler)
	}
	s.mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, s.openAPI) })
	s.mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
	})
	s.mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := s.Ready(r.Context()); err != nil {
			s.writeError(w, r, err)
			return
		}
		writeJSON(w, http.StatusOK, map[string]string{"status": "ready"})
	})
	s.mux.HandleFunc("/", s.noRoute)
	return http.HandlerFunc(s.crossOrigin)
}

func (s *server) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		s.writeError(w, r, problem.New(problem.CodeNotFound, "there is no such route; /openapi.json lists them"))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	s.writeError(w, r, problem.New(codeMethodNotAllowed, "this route takes %s", strings.Join(allowed, ", ")))
}
