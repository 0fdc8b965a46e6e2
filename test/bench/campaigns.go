package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

var upTo = flag.String("up-to", "", "end -campaign early: after the import, the count, or the first campaign")

const paragraph = "This term the children have been growing beans, counting seeds and painting what they see from the window. " +
	"Next month we visit the library, and on the last Friday everyone is welcome to stay for lunch in the garden."

// Each comes to a little over 4 KB on the wire.
var campaignEmails = []struct{ label, field, body string }{
	{"campaign, Markdown", "markdown", "# News from {{ recipient.attributes.Room }}\n\nHello {{ recipient.name }},\n\n" +
		strings.Repeat(paragraph+"\n\n", 3) + `[Read more](https://example.com/news?for={{ recipient.id }} "button")`},
	{"campaign, HTML", "html", "<h1>News from {{ recipient.attributes.Room }}</h1><p>Hello {{ recipient.name }},</p>" +
		strings.Repeat(
			"<p>"+paragraph+"</p>\n",
			6,
		) + `<p><a href="https://example.com/news?for={{ recipient.id }}">Read more</a> <a href="{{ unsubscribeUrl }}">Unsubscribe</a></p>`},
}

type answer struct {
	ID, Status string
	Counts     map[string]int
	Imported   int
	Recipients int
}

func (l *load) ask(call, body string) (a answer, err error) {
	text, err := l.call(call, "", body)
	if err == nil {
		err = json.Unmarshal(text, &a)
	}
	return a, err
}

// contacts is a file whose addresses are in no order, as real ones are not.
func contacts(count int) string {
	file := []byte("Full name,E-mail Address,Room\n")
	for i, n := range rand.New(rand.NewPCG(1, 2)).Perm(count) {
		file = fmt.Appendf(file, "Reader Nguyễn %d,reader%d@example.com,Room %d\n", i, n, n%40)
	}
	return string(file)
}

func (l *load) reportImport(label, file string) error {
	started := time.Now()
	job, err := l.ask("POST /v1/imports?group=readers", file)
	for err == nil && job.Status == "running" {
		time.Sleep(20 * time.Millisecond)
		job, err = l.ask("GET /v1/imports/"+job.ID, "")
	}
	if err == nil && job.Imported != *audience {
		return fmt.Errorf("%d of %d rows were imported", job.Imported, *audience)
	}
	rate := float64(*audience) / time.Since(started).Seconds()
	note(label, "rows a second", rate)
	fmt.Printf("%-18s %.0f rows/s\n", label, rate)
	return err
}

func (l *load) draft(field, body string) (path string, err error) {
	created, err := l.ask("POST /v1/campaigns", fmt.Sprintf(
		`{"name": "News", "groups": ["readers"], "channels": {"email": {"subject": "News for {{ recipient.name }}", %q: %q}}}`,
		field,
		body,
	))
	return "/v1/campaigns/" + created.ID, err
}

func (l *load) reportCount() error {
	path, err := l.draft(campaignEmails[0].field, campaignEmails[0].body)
	if err != nil {
		return err
	}
	started := time.Now()
	reach, err := l.ask("GET "+path+"/audience", "")
	if err != nil {
		return err
	}
	took := time.Since(started)
	if reach.Recipients != *audience {
		return fmt.Errorf("%d of %d people were counted", reach.Recipients, *audience)
	}
	note("audience's count", "seconds", took.Seconds())
	fmt.Printf("%-18s %s\n", "audience's count", took.Round(time.Millisecond))
	return nil
}

// addRefusals gives the consent checks something to search: a suppression and an opt-out for each 50 readers, all of other people.
func (l *load) addRefusals() error {
	for i := range *audience / 50 {
		if err := l.refuse(fmt.Sprintf("reader%d@example.org", i*50)); err != nil {
			return err
		}
	}
	return nil
}

// refuse adds a suppression and an opt-out.
func (l *load) refuse(address string) error {
	const optOut = `{"changes": {"category": "announcements", "channel": "email", "enabled": false}}`
	if err := l.do("POST /v1/suppressions", `{"address": "`+address+`"}`); err != nil {
		return err
	}
	return l.do("PATCH /v1/recipients/contact/"+address+"/preferences", optOut)
}

// reportAmidRefusals sends the Markdown campaign while ten suppressions and ten opt-outs arrive each second.
func (c *comparison) reportAmidRefusals() error {
	path, err := c.draft(campaignEmails[0].field, campaignEmails[0].body)
	if err != nil {
		return err
	}
	return c.report("amid refusals", *audience, func() error {
		end := c.sink.Messages.Load() + int64(*audience)
		deadline := time.Now().Add(patience)
		if err := c.do("POST "+path+"/send", ""); err != nil {
			return err
		}
		ticker := time.NewTicker(100 * time.Millisecond)
		defer ticker.Stop()
		for i := 0; c.sink.Messages.Load() < end && time.Now().Before(deadline); i++ {
			if err := c.refuse(fmt.Sprintf("leaver%d@example.org", i)); err != nil {
				return err
			}
			<-ticker.C
		}
		return nil
	})
}

// reportCost runs a step, and gives the processor time for each person: the server's, and PostgreSQL's.
func (l *load) reportCost(label string, pid int, step func() error) error {
	before, err := cpuTime(pid)
	if err != nil {
		return err
	}
	databaseBefore, err := l.database.cpuTimes()
	if err != nil {
		return err
	}
	if err := step(); err != nil {
		return err
	}
	after, err := cpuTime(pid)
	if err != nil {
		return err
	}
	databaseAfter, err := l.database.cpuTimes()
	var inDatabase time.Duration
	for process, used := range databaseAfter {
		inDatabase += used - databaseBefore[process]
	}
	each := func(all time.Duration) float64 { return float64(all.Microseconds()) / float64(*audience) }
	note(label, "µs of CPU each", each(after-before+inDatabase))
	fmt.Printf("%-18s %.1f µs of CPU each, and %.1f in PostgreSQL\n", label, each(after-before), each(inDatabase))
	return err
}

// cpuTimes has that of each of PostgreSQL's processes.
func (d *database) cpuTimes() (map[int]time.Duration, error) {
	times := map[int]time.Duration{}
	if !*postgres {
		return times, nil
	}
	pool, err := sql.Open(d.driver, d.source)
	if err != nil {
		return nil, err
	}
	defer pool.Close()
	const query = `SELECT json_agg(pid) FROM pg_stat_activity WHERE pid <> pg_backend_pid()`
	var listed []byte
	if err := pool.QueryRowContext(context.Background(), query).Scan(&listed); err != nil {
		return nil, err
	}
	var processes []int
	if err := json.Unmarshal(listed, &processes); err != nil {
		return nil, err
	}
	for _, process := range processes {
		if used, err := cpuTime(process); err == nil { // it may have ended meanwhile
			times[process] = used
		}
	}
	return times, nil
}

func measureCampaigns(pid int, l *load) error {
	if !slices.Contains([]string{"", "import", "count", "campaign"}, *upTo) {
		return errors.New("-up-to takes import, count or campaign")
	}
	file := contacts(*audience)
	for _, label := range []string{"import", "import again"} {
		if err := l.reportCost(label, pid, func() error { return l.reportImport(label, file) }); err != nil {
			return err
		}
	}
	if err := reportPeak(pid); err != nil || *upTo == "import" {
		return err
	}
	if err := l.addRefusals(); err != nil {
		return err
	}
	if err := l.reportCost("audience's count", pid, l.reportCount); err != nil {
		return err
	}
	if err := reportPeak(pid); err != nil || *upTo == "count" {
		return err
	}
	c := &comparison{load: l, pid: pid}
	for _, email := range campaignEmails {
		path, err := l.draft(email.field, email.body)
		if err == nil {
			err = c.report(email.label, *audience, func() error { return l.do("POST "+path+"/send", "") })
		}
		if err != nil {
			return err
		}
		if err := reportPeak(pid); err != nil || *upTo == "campaign" {
			return err
		}
	}
	if err := c.reportAmidRefusals(); err != nil {
		return err
	}
	const perSecond = 50
	path, err := l.draft(campaignEmails[0].field, campaignEmails[0].body)
	end := l.sink.Messages.Load() + int64(*audience)
	if err != nil {
		return err
	}
	if err := l.prepare(); err != nil {
		return err
	}
	if err := l.do("POST "+path+"/send", ""); err != nil {
		return err
	}
	times, err := l.latencies(perSecond, func(posted int) bool { return posted == 0 || l.sink.Messages.Load() < end })
	reportLatency("latency meanwhile", times, "from request to SMTP")
	if err != nil {
		return err
	}
	return reportPeak(pid)
}
