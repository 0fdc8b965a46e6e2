package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"strings"
	"time"
)

const eventsInBatch = 100

var skipIdle = flag.Bool("skip-idle", false, "leave out the idle runs of -events and -workflows")

// derivedType is the invoice type on the path of an event or a reminder.
func derivedType(path, fields string) string {
	return fmt.Sprintf(`{%q: {%s, "to": [{"id": "{{ account }}"}]}, %s`, path, fields, invoiceType[1:])
}

// emit posts one event for each of so many entities, and waits until the last of every batch is processed.
func (l *load) emit(entityType string, count int, date time.Time) error {
	err := inParallel(count/eventsInBatch, func(batch int) error {
		events := make([]string, eventsInBatch)
		for i := range events {
			n := batch*eventsInBatch + i
			events[i] = fmt.Sprintf(
				`{"id": "%[1]s-%[2]d", "entityType": %[1]q, "entityId": %[2]d, "eventType": "issued", "payload": {"account": %d, "dueAt": %q,
				"number": "INV-%[2]d", "total": 1240.5, "url": "https://example.com/invoices/%[2]d"}}`,
				entityType,
				n,
				n*7919%recipients,
				date.Format(time.RFC3339),
			)
		}
		return l.do("POST /v1/events/batch", `{"items": [`+strings.Join(events, ",")+`]}`)
	})
	for n := eventsInBatch - 1; n < count && err == nil; n += eventsInBatch {
		err = until(func() (bool, error) {
			event, err := l.ask(fmt.Sprintf("GET /v1/events/%s-%d", entityType, n), "")
			return event.Status == "processed", err
		})
	}
	return err
}

func until(holds func() (bool, error)) error {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if done, err := holds(); done || err != nil {
			return err
		}
	}
	return errors.New("the server did not finish")
}

func (l *load) isEmpty(list string) (bool, error) {
	var listed struct{ Items []json.RawMessage }
	text, err := l.call("GET "+list, "", "")
	return json.Unmarshal(text, &listed) == nil && len(listed.Items) == 0, err
}

// held times a run while sending is on hold, and then checks that each of its emails arrives.
// The clocks start when the run calls begin.
func (l *load) held(label string, pid int, run func(begin func() error) error) error {
	end := l.sink.Messages.Load() + int64(*events)
	hold, err := l.ask("POST /v1/holds", `{"businessUnit": "default"}`)
	if err != nil {
		return err
	}
	var started time.Time
	var usedBefore time.Duration
	err = run(func() (err error) {
		usedBefore, err = l.processorTime(pid)
		started = time.Now()
		return err
	})
	if err != nil {
		return err
	}
	took := time.Since(started)
	used, err := l.processorTime(pid)
	if err != nil {
		return err
	}
	if err := l.do("DELETE /v1/holds/"+hold.ID, ""); err != nil {
		return err
	}
	if err := l.awaitArrivals(end); err != nil {
		return err
	}
	tookInAll := time.Since(started)
	usedInAll, err := l.processorTime(pid)
	reportPace(label, took, used-usedBefore)
	reportPace(label+", sent", tookInAll, usedInAll-usedBefore)
	return err
}

func reportPace(label string, took, used time.Duration) {
	rate := float64(*events) / took.Seconds()
	each := (used / time.Duration(*events)).Microseconds()
	note(label, "a second", rate)
	note(label, "µs of processor each", float64(each))
	fmt.Printf("%-18s %.0f/s, %d in %.1fs; %dµs of processor each\n", label, rate, *events, took.Seconds(), each)
}

// processorTime is what the server has used, with PostgreSQL's processes if it has them.
func (l *load) processorTime(pid int) (time.Duration, error) {
	used, err := cpuTime(pid)
	if err != nil || !*postgres {
		return used, err
	}
	ofDatabase, err := l.database.processorTime()
	return used + ofDatabase, err
}

// processorTime is what PostgreSQL's present processes have used.
func (d *database) processorTime() (used time.Duration, err error) {
	pool, err := sql.Open(d.driver, d.source)
	if err != nil {
		return 0, err
	}
	defer pool.Close()
	const others = `SELECT json_agg(pid) FROM pg_stat_activity WHERE pid <> pg_backend_pid()`
	var listed []byte
	if err := pool.QueryRowContext(context.Background(), others).Scan(&listed); err != nil {
		return 0, err
	}
	var pids []int
	err = json.Unmarshal(listed, &pids)
	for _, pid := range pids {
		own, _ := cpuTime(pid) // it may have ended since
		used += own
	}
	return used, err
}

// remindAtOnce adds a rule under which every invoice falls due at one instant, and waits until none is left.
func (l *load) remindAtOnce(date time.Time, begin func() error) error {
	const plannedPerSecond = 4000
	due := time.Now().Truncate(time.Second).Add(time.Duration(2+*events/plannedPerSecond) * time.Second)
	rule := fmt.Sprintf(`"entityType": "invoice", "date": "dueAt", "offsets": ["%.0fs"]`, due.Sub(date).Seconds())
	if err := l.do("PUT /v1/types/due", derivedType("reminder", rule)); err != nil {
		return err
	}
	time.Sleep(time.Until(due))
	if err := begin(); err != nil {
		return err
	}
	lastInOrder := strings.Repeat("9", len(fmt.Sprint(*events))-1)
	unplanned, err := l.isEmpty("/v1/entities/invoice/" + lastInOrder + "/reminders")
	if err != nil {
		return err
	}
	if unplanned {
		return errors.New("the reminders were not planned before they were due")
	}
	for _, status := range []string{"planned", "dispatching"} {
		err := until(func() (bool, error) { return l.isEmpty("/v1/reminders?limit=1&status=" + status) })
		if err != nil {
			return err
		}
	}
	return nil
}

func measureEvents(pid int, l *load) error {
	date := time.Now().Truncate(time.Second)
	if err := l.prepare(); err != nil {
		return err
	}
	err := l.do(
		"PUT /v1/types/issued",
		derivedType("event", `"entityType": "invoice", "eventType": "issued", "when": "payload.total > 0"`),
	)
	if err != nil {
		return err
	}
	if !*skipIdle {
		time.Sleep(time.Second)
		if err := reportIdle("idle", pid, time.Duration(*seconds)*time.Second); err != nil {
			return err
		}
	}
	err = l.held("events", pid, func(begin func() error) error {
		if err := begin(); err != nil {
			return err
		}
		return l.emit("invoice", *events, date)
	})
	if err != nil {
		return err
	}
	err = l.held("reminders", pid, func(begin func() error) error { return l.remindAtOnce(date, begin) })
	if err != nil {
		return err
	}
	if *skipIdle {
		return reportPeak(pid)
	}
	return l.measurePlanned(pid, date)
}

// measurePlanned plans ten reminders for each event of the run, and watches the server idle.
func (l *load) measurePlanned(pid int, date time.Time) error {
	const offsetsEach = 50
	length := time.Duration(*seconds) * time.Second
	offsets := make([]string, offsetsEach)
	for i := range offsets {
		offsets[i] = fmt.Sprintf(`"%dd"`, i+1)
	}
	rule := `"entityType": "certificate", "date": "dueAt", "offsets": [` + strings.Join(offsets, ",") + `]`
	if err := l.do("PUT /v1/types/expiring", derivedType("reminder", rule)); err != nil {
		return err
	}
	if err := reportPeak(pid); err != nil {
		return err
	}
	if err := l.emit("certificate", 10**events/offsetsEach, date); err != nil {
		return err
	}
	time.Sleep(2 * length) // for the database's own tidying
	if err := reportPeak(pid); err != nil {
		return err
	}
	return reportIdle(fmt.Sprint(10**events, " planned"), pid, length)
}
