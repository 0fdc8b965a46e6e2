package main

import (
	"encoding/json"
	"fmt"
	"time"
)

// Each run takes six steps, of which two are sends. Its wait and its timeout go through the ready list.
const (
	stepsInRun, sendsInRun = 6, 2
	collectWorkflow        = `{"name": "Collect", "while": "payload.total > 0",
		"event": {"entityType": "invoice", "eventType": "issued", "to": [{"id": "{{ account }}"}]},
		"steps": [{"send": "step"}, {"wait": "100ms"},
			{"waitFor": {"event": "disputed", "timeout": "100ms"},
				"else": [{"if": "payload.total > 500", "then": [{"send": "step"}]}]},
			{"stop": true}]}`
	patientWorkflow = `{"name": "Renew",
		"event": {"entityType": "certificate", "eventType": "issued", "to": [{"id": "{{ account }}"}]},
		"steps": [{"wait": "300d"}, {"send": "step"}]}`
)

// awaitRuns waits until so many runs of a workflow have a status.
func (l *load) awaitRuns(key, status string, want int) error {
	return until(func() (bool, error) {
		time.Sleep(200 * time.Millisecond) // counting is work for the server too
		text, err := l.call("GET /v1/workflows/"+key+"/counts", "", "")
		if err != nil {
			return false, err
		}
		var counts struct {
			Items []struct {
				Status string
				Runs   int
			}
		}
		err = json.Unmarshal(text, &counts)
		got := 0
		for _, count := range counts.Items {
			if count.Status == status {
				got += count.Runs
			}
		}
		return got == want, err
	})
}

func measureWorkflows(pid int, l *load) error {
	length := time.Duration(*seconds) * time.Second
	if err := l.prepare(); err != nil {
		return err
	}
	const body = `{"types": {"step": %s}, "workflows": {"collect": %s, "renew": %s}}`
	if err := l.do("POST /v1/catalog", fmt.Sprintf(body, invoiceType, collectWorkflow, patientWorkflow)); err != nil {
		return err
	}
	if *skipIdle {
		return l.measureSteps(pid)
	}
	time.Sleep(time.Second)
	if err := reportIdle("idle", pid, length); err != nil {
		return err
	}
	if err := l.measureSteps(pid); err != nil {
		return err
	}
	waiting := 10 * *runs
	if err := l.emit("certificate", waiting, time.Now()); err != nil {
		return err
	}
	if err := l.awaitRuns("renew", "running", waiting); err != nil {
		return err
	}
	time.Sleep(2 * length) // for the database's own tidying
	if err := reportPeak(pid); err != nil {
		return err
	}
	return reportIdle(fmt.Sprint(waiting, " waiting"), pid, length)
}

// measureSteps times runs from their first event while sending is on hold, and then checks that each email arrives.
func (l *load) measureSteps(pid int) error {
	arrivals := l.sink.Messages.Load() + int64(sendsInRun**runs)
	hold, err := l.ask("POST /v1/holds", `{"businessUnit": "default"}`)
	if err != nil {
		return err
	}
	usedBefore, err := cpuTime(pid)
	if err != nil {
		return err
	}
	started := time.Now()
	if err := l.emit("invoice", *runs, started); err != nil {
		return err
	}
	if err := l.awaitRuns("collect", "completed", *runs); err != nil {
		return err
	}
	took := time.Since(started)
	used, err := cpuTime(pid)
	if err != nil {
		return err
	}
	steps := stepsInRun * *runs
	note("steps", "a second", float64(steps)/took.Seconds())
	fmt.Printf(
		"%-18s %.0f/s, %d in %s, of which %.0f/s send; %s of processor each\n",
		"steps",
		float64(steps)/took.Seconds(),
		steps,
		took.Round(100*time.Millisecond),
		float64(sendsInRun**runs)/took.Seconds(),
		((used - usedBefore) / time.Duration(steps)).Round(time.Microsecond),
	)
	if err := l.do("DELETE /v1/holds/"+hold.ID, ""); err != nil {
		return err
	}
	return l.awaitArrivals(arrivals)
}
