package delivery

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/gate"
	"github.com/tidings/tidings/internal/inbound/mailtag"
	"github.com/tidings/tidings/internal/inbox"
	"github.com/tidings/tidings/internal/lib/clock"
	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/plan"
	"github.com/tidings/tidings/internal/provider"
	"github.com/tidings/tidings/internal/receipt"
	"github.com/tidings/tidings/internal/work"
	"github.com/tidings/tidings/internal/work/allowance"
)

// Distributor is the deliver stage: it sends the pending messages of chunks.
type Distributor struct {
	Store      *message.Records
	Content    *plan.Store
	Catalog    *catalog.Catalog
	People     directory.Store
	Ready      *work.List
	Router     *provider.Router
	DomainKeys provider.DomainKeys
	Tracker    *receipt.Tracker
	Inbox      *inbox.Service
	Gates      []gate.Gate
	Budgets    *gate.Budgets
	Allowances allowance.Store
	Watchers   []Watcher
	Changes    gate.Changes
	Policy     message.Policy
	Log        *slog.Logger

	// Tags is nil unless mail comes in.
	Tags *mailtag.Tags
	// Standby is for a process that sends nothing itself, and so would never see an outage end.
	Standby bool

	ctx        context.Context //nolint:containedctx // the lifetime of its stations
	background sync.WaitGroup
	active     sync.Map // the runs under way, by passOf
	rightOfWay rightOfWay

	mu sync.Mutex
	// stations go by provider, and then by room.
	stations map[*provider.Route]map[string]*station
	// elsewhere has the latest bulletin of each other process.
	elsewhere map[string]bulletin
	// suspensions are the faults that other processes are to hear of, by provider.
	suspensions map[string]suspension
}

// Start readies the providers. Once ctx has ended, wait returns when the last call has finished.
func (d *Distributor) Start(ctx context.Context) (wait func()) {
	d.ctx = ctx
	d.rightOfWay.places = make(chan struct{}, whileGivingWay)
	d.stations = map[*provider.Route]map[string]*station{}
	d.elsewhere = map[string]bulletin{}
	d.suspensions = map[string]suspension{}
	d.Ready.LeadLines(d.OutletOf)
	changed := make(chan struct{}, 1)
	d.Router.Follow(func() {
		d.followRoutes()
		signal(changed)
	})
	d.background.Go(func() { d.wakeAfterChanges(changed) }) // until it ends, stations may start
	return d.background.Wait
}

// pass is the messages that a row sees to.
type pass struct{ chunk, line string }

func passOf(item work.Item) pass { return pass{item.Subject, item.Line} }

// Handle is a work.Handler.
func (d *Distributor) Handle(ctx context.Context, items []work.Item, report func(work.Item, work.Outcome)) error {
	finished := make(chan *run, len(items))
	runs := map[pass]*run{}
	now := time.Now()
	for _, item := range items {
		r := &run{item: item, finished: finished, place: work.Earlier(item.NotBefore, now)}
		d.rightOfWay.note(r, now)
		if other, busy := d.active.LoadOrStore(passOf(item), r); busy {
			other.(*run).wanted.Store(true)
			report(item, work.Outcome{At: now.Add(busyPause)})
		} else {
			runs[passOf(item)] = r
		}
	}
	leave := func(r *run) {
		d.active.Delete(passOf(r.item))
		delete(runs, passOf(r.item))
		if r.leaveLines != nil {
			r.leaveLines()
		}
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
			leave(r)
			if err == nil && r.err == nil {
				report(r.item, r.outcome(d.isTouched))
			}
			firstErr = cmp.Or(firstErr, err, r.err)
		}
	}
	return firstErr
}

// await returns the next run to end, and keeps the counts of the others live meanwhile.
func (d *Distributor) await(ctx context.Context, runs map[pass]*run, finished <-chan *run) *run {
	for {
		select {
		case r := <-finished:
			return r
		case <-time.After(recountEvery):
			for p := range runs {
				_ = d.Store.ChunkChanged(ctx, p.chunk) // the one at the end of the run must succeed
			}
		}
	}
}

// dispatch hands what can go now to the providers' stations. After an error, nothing has been handed over.
func (d *Distributor) dispatch(ctx context.Context, runs map[pass]*run) error {
	if err := d.load(ctx, runs); err != nil {
		return err
	}
	revision, now := d.Changes.Latest(), clock.Now()
	var candidates []*gate.Candidate
	for _, r := range runs {
		for _, j := range r.jobs {
			j.revision = revision
			switch {
			case !j.Status.Claimable() || j.IsBackingOff(now):
			case j.Reason == message.ReasonRefused: // no run of refusals has followed
				j.Verdict = gate.Verdict{End: message.Failed, Reason: message.ReasonRejected, Detail: j.Detail}
			default:
				j.due = true
				candidates = append(candidates, &j.Candidate)
			}
		}
	}
	if err := d.judge(ctx, candidates); err != nil {
		return err
	}
	var inApp []*job
	inTurn := slices.SortedFunc(maps.Values(runs), func(a, b *run) int {
		return cmp.Or(a.place.Compare(b.place), cmp.Compare(a.item.Key, b.item.Key))
	})
	for _, r := range inTurn {
		inApp = append(inApp, d.start(r)...)
	}
	if len(inApp) > 0 {
		go d.placeInInboxes(ctx, inApp) // their runs wait for it
	}
	return nil
}

// judge gives each candidate its provider, and the gates' verdict.
func (d *Distributor) judge(ctx context.Context, candidates []*gate.Candidate) error {
	for _, c := range candidates {
		c.Route = d.routeFor(c)
	}
	err := gate.Ask(ctx, d.Gates, candidates)
	for _, c := range candidates {
		if c.Route == nil && !c.Channel.IsInbox() && c.Verdict == (gate.Verdict{}) {
			c.Verdict = d.unrouted(c.Message)
		}
	}
	return err
}

// conclude records why messages did not go, and erases sensitive content that is no longer needed.
func (d *Distributor) conclude(ctx context.Context, runs []*run) error {
	var steps []*message.Step
	for _, r := range runs {
		for _, j := range r.jobs {
			if d.hasWayAround(j) {
				j.Verdict = gate.Verdict{}
			} else if apply := j.conclusion(); apply != nil {
				steps = append(steps, &message.Step{Message: j.Message, Apply: apply})
			}
		}
	}
	if err := message.CommitInBatches(ctx, d.Store, steps); err != nil {
		return err
	}
	var rows []work.Item
	for _, r := range runs {
		if err := d.Store.ChunkChanged(ctx, r.item.Subject); err != nil {
			return err
		}
		if err := d.eraseIfDone(ctx, r); err != nil {
			return err
		}
		if r.split {
			rows = append(rows, r.rowsInLine()...)
		}
	}
	return d.Ready.Add(ctx, rows...)
}

// eraseIfDone erases a sensitive chunk of which nothing is pending, in any line.
func (d *Distributor) eraseIfDone(ctx context.Context, r *run) error {
	c := r.composer
	if c == nil || !c.Plan.Sensitive || c.Erased || r.err != nil {
		return nil
	}
	if slices.ContainsFunc(r.jobs, func(j *job) bool { return j.Status.Pending() }) {
		return nil
	}
	if r.item.Line != "" {
		pending, err := d.Store.Pending(ctx, []string{r.item.Subject})
		if err != nil || len(pending) > 0 {
			return err
		}
	}
	return d.Content.Erase(ctx, c.Chunk)
}
