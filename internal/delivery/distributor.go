package delivery

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tidings/tidings/internal/allowance"
	"github.com/tidings/tidings/internal/catalog"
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
				report(r.item, r.outcome())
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
	revision, now := d.Revision(), Now()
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

// load gives each run its content and pending messages, and makes the delayed checks that are due.
func (d *Distributor) load(ctx context.Context, runs map[string]*run) error {
	pending, err := d.pendingOf(ctx, runs)
	if err != nil {
		return err
	}
	ids := slices.Collect(maps.Keys(runs))
	chunks, err := d.Content.Chunks(ctx, ids)
	if err != nil {
		return err
	}
	for id, chunk := range chunks {
		d.Content.Release(id)
		if runs[id].composer, err = d.Content.Composer(ctx, d.Catalog, chunk); ReasonOf(err) != "" {
			runs[id].unusable = err
		} else if err != nil {
			return err
		}
	}
	slices.SortStableFunc(pending, func(a, b *Message) int { return a.Position - b.Position })
	var stale []*job
	now := Now()
	for _, m := range pending {
		r := runs[m.Chunk()]
		j := &job{run: r, Candidate: candidateOf(m, r.composer)}
		if r.jobs = append(r.jobs, j); m.Status == Sending && !m.DueAt.After(now) {
			stale = append(stale, j)
		}
	}
	return d.checkStale(ctx, stale)
}

// checkStale makes the delayed checks. Each SMS may cost a call to its provider, so past a few they wait for the next pass.
func (d *Distributor) checkStale(ctx context.Context, jobs []*job) error {
	const maxInquiries = 32
	var checks []*step
	var inquiries errgroup.Group
	asked := 0
	for _, j := range jobs {
		composer := j.run.composer
		if j.Channel == catalog.SMS {
			if asked++; asked > maxInquiries {
				continue
			}
			var sent content.Rendered
			if j.Composer != nil {
				sent, _ = composer.Render(j.Position, j.Channel) // without its text, only the ledger is asked
			}
			inquiries.Go(func() error { return d.Tracker.seekEvidence(ctx, j.Message, sent.Text) })
		}
		checks = append(checks, &step{message: j.Message, apply: check(composer != nil && composer.Kit.Type.OnUncertain != "hold")})
	}
	if err := inquiries.Wait(); err != nil {
		return err
	}
	return commitInBatches(ctx, d.Store, checks)
}

// pendingOf reads the messages that the generator did not hand over. One that is stale loses its claim.
func (d *Distributor) pendingOf(ctx context.Context, runs map[string]*run) ([]*Message, error) {
	var pending []*Message
	var unread []string
	for id, r := range runs {
		if made, carried := r.item.Carried.([]*Message); carried {
			pending = append(pending, slices.DeleteFunc(made, func(m *Message) bool { return !m.Status.Pending() })...)
		} else {
			unread = append(unread, id)
		}
	}
	if unread == nil {
		return pending, nil
	}
	stored, err := d.Store.Pending(ctx, unread)
	return append(pending, stored...), err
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
		if c := r.composer; c != nil && c.Plan.Sensitive && !c.Erased && r.err == nil && r.outcome() == (work.Outcome{}) {
			if err := d.Content.Erase(ctx, c.Chunk); err != nil {
				return err
			}
		}
	}
	return nil
}

// Health is how one provider is doing, as any process sees it.
type Health struct {
	Name          string            `json:"name"`
	Kind          string            `json:"kind"`
	Channels      []catalog.Channel `json:"channels"`
	BusinessUnits []string          `json:"businessUnits,omitempty"`
	RateLimit     *allowance.Rate   `json:"rateLimit,omitempty"`
	Failover      string            `json:"failover,omitempty"`
	Available     bool              `json:"available"`
	DownSince     time.Time         `json:"downSince,omitzero"`
	Detail        string            `json:"detail,omitempty"`
}

// Serves reports whether the provider is one for a business unit.
func (h Health) Serves(unit string) bool {
	return len(h.BusinessUnits) == 0 || slices.Contains(h.BusinessUnits, unit)
}

// Providers reports on every provider.
func (d *Distributor) Providers() []Health {
	all := make([]Health, len(d.stations))
	for i, s := range d.stations {
		all[i] = s.sharedHealth()
	}
	return all
}
