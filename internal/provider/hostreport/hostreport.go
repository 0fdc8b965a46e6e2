// Package hostreport fetches reports from the host, with requests signed as Standard Webhooks are.
package hostreport

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidings/tidings/internal/report"
)

// Client implements report.Host.
type Client struct {
	// Secret is used as it is, or if it begins with whsec_, as the base64 that follows.
	Secret  string
	Timeout time.Duration
	Log     *slog.Logger
}

var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func (c *Client) sign(id, timestamp string, body []byte) string {
	secret := []byte(c.Secret)
	if encoded, isEncoded := strings.CutPrefix(c.Secret, "whsec_"); isEncoded {
		secret, _ = base64.StdEncoding.DecodeString(encoded) // the configuration has checked it
	}
	mac := hmac.New(sha256.New, secret)
	mac.Write(append([]byte(id+"."+timestamp+"."), body...))
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// Fetch implements report.Host.
func (c *Client) Fetch(ctx context.Context, url string, o report.Order, maxBytes int) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	body, _ := json.Marshal(o) // it was read as JSON
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, c.failure(o, err)
	}
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "User-Agent": {"Tidings"},
		"Webhook-Id": {o.Run}, "Webhook-Timestamp": {timestamp}, "Webhook-Signature": {c.sign(o.Run, timestamp, body)},
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, c.failure(o, errors.Unwrap(err)) // without the URL, which may hold a secret
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the host answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	file, err := io.ReadAll(io.LimitReader(response.Body, int64(maxBytes)+1))
	switch {
	case err != nil:
		return nil, c.failure(o, err)
	case len(file) > maxBytes:
		return nil, fmt.Errorf("the host sent more than %d KiB", maxBytes>>10)
	case strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") && bytes.HasPrefix(bytes.TrimSpace(file), []byte("<")):
		return nil, errors.New("the host sent a web page") // such as one that asks for a login
	case len(file) == 0:
		return nil, errors.New("the host sent an empty file")
	}
	return file, nil
}

// failure keeps the host's address to the log.
func (c *Client) failure(o report.Order, err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("the host did not finish within %s", c.Timeout)
	}
	c.Log.Warn("a report could not be fetched", "report", o.Report, "run", o.Run, "error", err)
	return errors.New("the host could not be reached, or broke off; the server's log says why")
}
