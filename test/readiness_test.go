package test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidings/tidings/internal/testkit/apitest"
	"github.com/tidings/tidings/internal/testkit/pgtest"
	"github.com/tidings/tidings/internal/testkit/redistest"
	"github.com/tidings/tidings/internal/testkit/smtptest"
)

// awaitReadiness waits, with no key, for a status and for exactly the checks named to fail.
func (in *installation) awaitReadiness(code int, status, failing string) (report apitest.Answer) {
	in.t.Helper()
	apitest.Eventually(in.t, fmt.Sprint("/readyz to be ", status, " over ", failing), func() bool {
		report, _ = apitest.Client{T: in.t, URL: in.URL}.Try("GET /readyz", "")
		var names []string
		for _, check := range report.List("checks") {
			if check.Text("status") != "ready" {
				names = append(names, check.Text("name"))
			}
		}
		return report.Status == code && report.Text("status") == status && strings.Join(names, " ") == failing
	})
	if strings.Contains(report.Body, "127.0.0.1") {
		in.t.Errorf("a host is named in %s", report.Body)
	}
	return report
}

func TestReadinessFollowsTheDatabaseRedisAndProviders(t *testing.T) {
	t.Parallel()
	database, redis, mail := pgtest.Start(t), redistest.Start(t), smtptest.Start(t, smtptest.Options{})
	in := install(t, mail, 1, fmt.Sprintf("database: %s\nredis: %s\ntelemetry: {metricsToken: scraper}", database.Database(t), redis.URL))
	in.start()
	in.putType("hold")
	in.awaitReadiness(200, "ready", "")

	redis.Kill()
	in.awaitReadiness(200, "degraded", "redis")
	if err := database.Crash(); err != nil {
		t.Fatal(err)
	}
	in.awaitReadiness(503, "unavailable", "database redis")
	scrape := apitest.Client{T: t, URL: in.URL, Key: "scraper"}.Get("/metrics").Body
	if !strings.Contains(scrape, "\ntidings_store_readable 0") || strings.Contains(scrape, "tidings_backlog_items") {
		t.Errorf("without the database, the metrics are %s", scrape)
	}
	if err := database.Resume(); err != nil {
		t.Fatal(err)
	}
	redis.Resume()
	in.awaitReadiness(200, "ready", "")

	mail.Close()
	apitest.Eventually(t, "a send to get past the connections that the crash broke", func() bool {
		answer, _ := in.Try("POST /v1/notifications", `{"type": "hold", "to": {"email": "a@example.com"}}`)
		return answer.Status == 202
	})
	in.awaitReadiness(200, "degraded", "providers").Has(t, "checks.2.detail", "messages wait for mail; /v1/providers says why")
	smtptest.Start(t, smtptest.Options{Address: fmt.Sprint(mail.Host, ":", mail.Port)})
	in.awaitReadiness(200, "ready", "")
}

func TestAProcessThatIsStoppingIsNotReady(t *testing.T) {
	t.Parallel()
	arrived, proceed, stopped := make(chan struct{}), make(chan struct{}), make(chan error)
	in := install(t, smtptest.Start(t, smtptest.Options{OnData: func(smtptest.Mail) error {
		close(arrived)
		<-proceed
		return nil
	}}), 1, "")
	in.start()
	in.putType("hold")
	in.Send(`{"type": "hold", "to": {"email": "a@example.com"}}`)
	<-arrived
	go func() { stopped <- in.server.Stop() }()
	in.awaitReadiness(503, "unavailable", "process").Has(t, "checks.0.detail", "it is shutting down")
	in.Get("/healthz")
	close(proceed)
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}
