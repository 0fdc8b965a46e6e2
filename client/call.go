package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"unicode"
)

// call is one request, which may take several attempts.
type call struct {
	method, path string
	// query is a struct whose JSON fields are the parameters.
	query  any
	cursor string
	// body is a file, or goes as JSON.
	body           any
	idempotencyKey string
	// idempotent marks a POST that cannot act twice.
	idempotent bool
}

type file []byte

type dryRunQuery struct {
	DryRun bool `json:"dryRun"`
}

func (r call) isIdempotent() bool {
	return r.idempotent || r.method == http.MethodGet || r.method == http.MethodPut || r.method == http.MethodDelete
}

// pathOf joins a route and ids, each of which stays one segment whatever it holds.
func pathOf(route string, ids ...string) string {
	for _, id := range ids {
		if id == "." || id == ".." {
			route += "/" + strings.Repeat("%2E", len(id))
		} else {
			route += "/" + url.PathEscape(id)
		}
	}
	return route
}

func fitsHeader(value string) bool { return !strings.ContainsFunc(value, unicode.IsControl) }

// postOnce posts under an idempotency key, which it makes up if there is none.
func postOnce[T any](ctx context.Context, c *Client, path, key string, body any) (*T, error) {
	if !fitsHeader(key) {
		return nil, invalid("the idempotency key has a control character")
	}
	// HTTP drops the spaces around a header, and a key of nothing else would be no key.
	key = cmp.Or(strings.Trim(key, " "), rand.Text())
	return fetch[T](ctx, c, call{method: http.MethodPost, path: path, body: body, idempotencyKey: key, idempotent: true})
}

// prepare encodes a call once, so that every attempt sends the same bytes.
func (c *Client) prepare(ctx context.Context, r call) (*http.Request, error) {
	if path, _, _ := strings.Cut(r.path, "?"); strings.Contains(path+"/", "//") {
		return nil, invalid("%s %s lacks an id", r.method, path)
	}
	query, err := r.encodeQuery()
	if err != nil {
		return nil, invalid("encoding the query: %w", err)
	}
	body, isFile := r.body.(file)
	contentType := "application/octet-stream"
	if !isFile && r.body != nil {
		contentType = "application/json"
		if body, err = json.Marshal(r.body); err != nil {
			return nil, invalid("encoding the body: %w", err)
		}
	}
	request, err := http.NewRequestWithContext(ctx, r.method, c.baseURL+r.path+query, bytes.NewReader(body))
	if err != nil {
		return nil, invalid("%w", err)
	}
	request.Header.Set("Authorization", "Bearer "+c.key)
	if r.body != nil {
		request.Header.Set("Content-Type", contentType)
	}
	if r.idempotencyKey != "" {
		request.Header.Set("Idempotency-Key", r.idempotencyKey)
	}
	return request, nil
}

func (r call) encodeQuery() (string, error) {
	encoded, err := json.Marshal(r.query)
	if err != nil {
		return "", err
	}
	var fields map[string]any
	if err := json.Unmarshal(encoded, &fields); err != nil {
		return "", err
	}
	query := url.Values{}
	for name, value := range fields {
		query.Set(name, fmt.Sprint(value))
	}
	if r.cursor != "" {
		query.Set("cursor", r.cursor)
	}
	if len(query) == 0 {
		return "", nil
	}
	return "?" + query.Encode(), nil
}

// attempt sends a request once, and returns the body of a 2xx, which is nil for a 204.
func (c *Client) attempt(request *http.Request) ([]byte, error) {
	request = request.Clone(request.Context())
	request.Body, _ = request.GetBody() // it reads from memory
	if request.Header.Get("Idempotency-Key") != "" {
		// Otherwise net/http repeats it unseen, and reports a lost reply as whatever the repeat met.
		request.GetBody = nil
	}
	sender := *c.HTTP
	// A followed redirect turns a PUT into a GET, whose 200 would pass for success.
	sender.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := sender.Do(request)
	if err != nil {
		return nil, fmt.Errorf("tidings: %w", err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	switch {
	case response.StatusCode >= http.StatusMultipleChoices:
		return nil, problemOf(response, body)
	case response.StatusCode == http.StatusNoContent:
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("tidings: reading the answer: %w", err)
	}
	return body, nil
}

func decode(body []byte, answer any) error {
	if raw, isRaw := answer.(*[]byte); isRaw {
		*raw = body
	} else if answer != nil && body != nil {
		if err := json.Unmarshal(body, answer); err != nil {
			return fmt.Errorf("tidings: reading the answer: %w", err)
		}
	}
	return nil
}
