package delivery

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/tidings/tidings/internal/allowance"
	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/clock"
	"github.com/tidings/tidings/internal/content"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/inbox"
	"github.com/tidings/tidings/internal/work"
)

// waitsForSetup is the condition of messages that the configuration cannot send.
const waitsForSetup = "setup"

// Distributor is the deliver stage: it sends the pending messages of chunks.
type Distributor struct {
	Store      Store
	Content    *content.Store
	Catalog    *catalog.Catalog
	People     directory.Store
	Ready      *work.List
	Routes     Routes
	Tracker    *Tracker
	Inbox      *inbox.Service
	Gates      []Gate
	Budgets    *Budgets
	Allowances allowance.Store
	Watchers   []Watcher
	Revision   Revision
	Recount    Recount
	Policy     Policy
	Log        *slog.Logger

	// Standby is for a process that sends nothing itself, and so would never see an outage end.
	Standby bool

	stations []*station
	active   sync.Map // ids of the chunks being delivered
}

// Start readies the providers. Once ctx has ended, wait returns when the last call has finished.
func (d *Distributor) Start(ctx context.Context) (wait func()) {
	var background sync.WaitGroup
	for _, route := range d.Routes {
		s := newStation(ctx, d, route, &background)
		d.stations = append(d.stations, s)
		background.Go(s.superviseOutages)
		if route.RateLimit != nil {
			background.Go(s.wakeWhenFree)
		}
	}
	background.Go(func() {
		// The configuration may have changed, and a provider may be back.
		if err := d.Ready.Wake(ctx, "", math.MaxInt32); err != nil && ctx.Err() == nil {
			d.Log.Warn("waiting messages could not be woken; they wake by themselves", "error", err)
		}
	})
	return background.Wait
}

func (d *Distributor) stationOf(r *Route) *station { return d.stations[slices.Index(d.Routes, r)] }

// Handle is a work.Handler.
func (d *Distributor) Handle(ctx context.Context, items []work.Item, report func(work.Item, work.Outcome)) error {
	finished := make(chan *run, len(items))
	runs := map[string]*run{}
	for _, item := range items {
		if _, busy := d.active.LoadOrStore(item.Subject, true); busy {
			report(item, work.Outcome{At: time.Now().Add(busyPause)})
		} else {
			runs[item.Subject] = &run{item: item, finished: finished}
		}
	}
	leave := func(r *run) {
		d.active.Delete(r.item.Subject)
		delete(runs, r.item.Subject)
	}
	defer func() {
		for _, r := range runs {
			leave(r)
		}
	}()
	if err := d.dispatch(ctx, runs); err != nil {
		return err
	}

	var firstErr error
	for len(runs) > 0 {
		ended := []*run{d.await(ctx, runs, finished)}
		for range len(finished) {
			ended = append(ended, <-finished)
		}
		err := d.conclude(context.WithoutCancel(ctx), ended)
		for _, r := range ended {
			if leave(r); err == nil && r.err == nil {
				report(r.item, r.outcome(d.Revision()))
			}
			firstErr = cmp.Or(firstErr, err, r.err)
		}
	}
	return firstErr
}

// await returns the next run to end, and keeps the counts of the others live meanwhile.
func (d *Distributor) await(ctx context.Context, runs map[string]*run, finished <-chan *run) *run {
	for {
		select {
		case r := <-finished:
			return r
		case <-time.After(recountEvery):
			for chunk := range runs {
				_ = d.Recount(ctx, chunk) // the one at the end of the run must succeed
			}
		}
	}
}

// dispatch hands what can go now to the providers' stations. After an error, nothing has been handed over.
func (d *Distributor) dispatch(ctx context.Context, runs map[string]*run) error {
	if err := d.load(ctx, runs); err != nil {
		return err
	}
	revision, now := d.Revision(), clock.Now()
	var candidates []*Candidate
	for _, r := range runs {
		for _, j := range r.jobs {
			if j.revision = revision; j.Status.claimable() && !j.isBackingOff(now) {
				j.due = true
				candidates = append(candidates, &j.Candidate)
			}
		}
	}
	if err := d.judge(ctx, candidates); err != nil {
		return err
	}
	var inApp []*job
	for _, r := range runs {
		inApp = append(inApp, r.start(d.stations)...)
	}
	if len(inApp) > 0 {
		go d.placeInInboxes(ctx, inApp) // their runs wait for it
	}
	return nil
}

// judge gives each candidate its provider, and the gates' verdict.
func (d *Distributor) judge(ctx context.Context, candidates []*Candidate) error {
	for _, c := range candidates {
		c.Route = d.routeFor(c)
	}
	err := ask(ctx, d.Gates, candidates)
	for _, c := range candidates {
		if c.Route == nil && c.Channel != catalog.InApp && c.Verdict == (Verdict{}) {
			c.Verdict = Verdict{Reason: ReasonNoProvider, WaitsFor: waitsForSetup,
				Detail: "no provider serves " + string(c.Channel) + " for this business unit"}
		}
	}
	return err
}

// conclude records why messages did not go, and erases sensitive content that is no longer needed.
func (d *Distributor) conclude(ctx context.Context, runs []*run) error {
	var steps []*step
	for _, r := range runs {
		for _, j := range r.jobs {
			if d.hasWayAround(j) {
				j.Verdict = Verdict{}
			} else if apply := j.conclusion(); apply != nil {
				steps = append(steps, &step{message: j.Message, apply: apply})
			}
		}
	}
	if err := commitInBatches(ctx, d.Store, steps); err != nil {
		return err
	}
	for _, r := range runs {
		if err := d.Recount(ctx, r.item.Subject); err != nil {
			return err
		}
		if c := r.composer; c != nil && c.Plan.Sensitive && !c.Erased && r.err == nil && r.outcome(d.Revision()) == (work.Outcome{}) {
			if err := d.Content.Erase(ctx, c.Chunk); err != nil {
				return err
			}
		}
	}
	return nil
}
