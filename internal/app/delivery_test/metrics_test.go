package delivery_test

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	"github.com/tidings/tidings/internal/app"
	"github.com/tidings/tidings/internal/testkit/apitest"
	"github.com/tidings/tidings/internal/testkit/apptest"
	"github.com/tidings/tidings/internal/testkit/smtptest"
	"github.com/tidings/tidings/internal/work"
)

// awaitMetrics waits until a scrape has a line that matches each pattern after the prefix tidings_.
func awaitMetrics(f *apptest.Fixture, patterns ...string) (scrape string) {
	f.T.Helper()
	apitest.Eventually(f.T, strings.Join(patterns, " and "), func() bool {
		scrape = f.Get("/metrics").Body
		return !slices.ContainsFunc(
			patterns,
			func(p string) bool { return !regexp.MustCompile(`(?m)^tidings_` + p + `$`).MatchString(scrape) },
		)
	})
	return scrape
}

func TestMetricsAreForTheInstallationOrTheirOwnToken(t *testing.T) {
	f := apptest.Start(
		t,
		apptest.Setup{Adjust: func(_ *app.Backends, o *app.Options) { o.Telemetry.MetricsToken = "scraper" }},
	)
	scraper := apitest.Client{T: t, URL: f.URL, Key: "scraper"}
	scrape := scraper.Get("/metrics").Body
	if !strings.Contains(scrape, "go_goroutines") ||
		!strings.Contains(scrape, "process_resident_memory_bytes") {
		t.Errorf("got %s", scrape)
	}
	scraper.Expect(401, "GET /v1/messages", "")
	f.Unit("north").Expect(403, "GET /metrics", "")
	f.Stranger().Expect(401, "GET /metrics", "")

	f.Stop()
	f.Run(nil)
	f.Stranger().Expect(401, "GET /metrics", "")
	f.Get("/metrics")
}

func TestMetricsFollowMessagesProvidersAndStreams(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{Adjust: shortClaims, SMTP: smtptest.Options{OnData: func(m smtptest.Mail) error {
		return map[string]error{"bob@example.com": &smtp.SMTPError{Code: 554, Message: "no"}, "cat@example.com": smtptest.ErrHangUp}[m.To]
	}}})
	f.Put("/v1/types/notice", apptest.TypeWith(`"onUncertain": "hold"`))
	f.Put("/v1/recipients/account/dan", `{"userIds": ["u-dan"]}`)
	stream, lift := f.Login("u-dan", "").Listen(""), f.Hold()
	f.Send(apptest.Notice("ann", "bob", "cat"))
	awaitMetrics(f, `messages_waiting{reason="HELD"} 3`, `messages_waiting_age_seconds .*[1-9].*`,
		`inbox_streams 1`, `provider_calls_total{outcome="accepted",provider="mail"} 0`, `store_readable 1`)

	stream.Close()
	lift()
	awaitMetrics(f,
		`provider_calls_total{outcome="accepted",provider="mail"} 1`,
		`provider_calls_total{outcome="rejected",provider="mail"} 1`,
		`provider_calls_total{outcome="unknown",provider="mail"} 1`,
		`provider_call_duration_seconds_count{provider="mail"} 3`,
		`messages_uncertain 1`,
		`messages_waiting_age_seconds 0`,
		`inbox_streams 0`,
		`provider_up{provider="mail"} 1`,
	)

	f.Mail.Close()
	f.Send(apptest.Notice("ann"))
	scrape := awaitMetrics(f,
		`provider_up{provider="mail"} 0`,
		`provider_outage_seconds{provider="mail"} .*[1-9].*`,
		`messages_waiting{reason="PROVIDER_UNAVAILABLE"} 1`,
	)
	if strings.Contains(scrape, "example.com") || strings.Contains(scrape, "127.0.0.1") {
		t.Errorf("an address is in %s", scrape)
	}
}

func TestMetricsCountConflicts(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{Adjust: withImpostor})
	awaitMetrics(f, `messages_conflicted 0`)
	f.Send(apptest.Notice("ann", "bob"))
	awaitMetrics(f, `messages_conflicted 2`)
}

func TestMetricsShowWorkThatNobodyTakes(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{Adjust: func(b *app.Backends, _ *app.Options) { b.Ready = idleWorkers{b.Ready} }})
	overdue := work.Item{
		Flow:      work.Flow{Unit: "default"},
		Key:       "overdue",
		Stage:     work.Generate,
		NotBefore: time.Now().Add(-time.Hour),
	}
	if err := f.Backends.Ready.Add(t.Context(), []work.Item{overdue}); err != nil {
		t.Fatal(err)
	}
	awaitMetrics(f,
		`backlog_items{stage="generate"} 1`,
		`backlog_age_seconds{stage="generate"} 36\d\d(\.\d+)?`,
		`backlog_items{stage="deliver"} 0`,
	)
}

// idleWorkers never learn of a row.
type idleWorkers struct{ work.Store }

func (idleWorkers) Survey(context.Context) (map[work.Flow]time.Time, error) {
	return map[work.Flow]time.Time{}, nil
}
