package push_test

import (
	"testing"

	"github.com/tidings/tidings/internal/push"
)

func TestOnlyHTTPSOnAListedHostIsAllowed(t *testing.T) {
	hosts := push.Hosts{"push.example.com", "*.wns.example.com", "own.example.com:8443"}
	for endpoint, want := range map[string]bool{
		"https://push.example.com/a?b=c":           true,
		"https://PUSH.example.com:443/a":           true,
		"https://a.b.wns.example.com/w":            true,
		"https://own.example.com:8443/a":           true,
		"http://push.example.com/a":                false,
		"https://push.example.com:8443/a":          false,
		"https://own.example.com/a":                false,
		"https://a.push.example.com/a":             false,
		"https://wns.example.com/w":                false,
		"https://.wns.example.com/w":               false,
		"https://notwns.example.com/w":             false,
		"https://push.example.com.example.net/":    false,
		"https://push.example.com@example.net/":    false,
		"https://user@push.example.com/":           false,
		"https://example.net/a.wns.example.com":    false,
		"https://example.net\\.a.wns.example.com/": false,
		"https:push.example.com":                   false,
		"":                                         false,
	} {
		if _, got := hosts.Allow(endpoint); got != want {
			t.Errorf("%q: allowed is %t", endpoint, got)
		}
	}
}
