package notify

import (
	"cmp"
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tidings/tidings/internal/lib/panics"
	"github.com/tidings/tidings/internal/lib/problem"
	"github.com/tidings/tidings/internal/plan"
	"github.com/tidings/tidings/internal/work"
)

// The types of cause.
const (
	CauseEvent       = "event"
	CauseReminder    = "reminder"
	CauseReportRun   = "report-run"
	CauseResend      = "message"
	CauseDigest      = "digest"
	CauseReply       = "reply"
	CauseWorkflowRun = "workflow-run"
)

// Derived is a notification that an event, a reminder or a report run makes.
type Derived struct {
	// ID comes from the cause's identity, and Hash from what must be the same whenever that is handed over.
	ID, Hash string
	Cause    plan.Source
	Lane     work.Lane
	// Request has unpacked attachments, whose bytes are in Files by digest. Without one, nothing new is made.
	Request *Request
	Files   map[string][]byte

	// Stored says that the notification exists, and Skipped why it sends nothing, if that is known yet.
	Stored  bool
	Skipped string
	// Fault is a problem that trying again would not mend.
	Fault error
}

// HandOver is the guard between a producer and the pipeline. It makes whichever of each notification's record and row
// is missing, and leaves one with another hash alone. The producer's own row must stand until it has returned.
func (p *Pipeline) HandOver(ctx context.Context, all []*Derived) error {
	stored, err := p.ensureDerived(ctx, all)
	if err != nil {
		return err
	}
	var rows []work.Item
	for _, d := range all {
		n := stored[d.ID]
		switch {
		case n == nil:
		case n.InputHash != d.Hash:
			d.Fault = problem.New(
				problem.CodeConflict,
				"notification %s was made from something else; nothing was changed",
				n.ID,
			)
		default:
			d.Stored, d.Skipped = true, cmp.Or(n.Reason, d.Skipped)
			if n.Phase == Accepted {
				rows = append(rows, n.item())
			}
		}
	}
	return p.Ready.Add(ctx, rows...)
}

// ensureDerived returns, by id, the notifications that stand.
func (p *Pipeline) ensureDerived(ctx context.Context, all []*Derived) (map[string]*Notification, error) {
	drafts := make([]*Notification, len(all))
	var unsure []string
	for i, d := range all {
		if d.Request != nil {
			n := d.draft()
			err := p.admit(ctx, n, false)
			switch _, isFault := errors.AsType[*problem.Error](err); {
			case isFault:
				d.Fault = err
			case err != nil:
				return nil, err
			default:
				drafts[i] = n
			}
		}
		// The insert finds the others. A repeat must store no file, as the first may have been erased.
		if drafts[i] == nil || len(d.Files) > 0 {
			unsure = append(unsure, d.ID)
		}
	}
	stored, err := p.Store.Get(ctx, unsure)
	if err != nil {
		return nil, err
	}
	var fresh []*Notification
	var sharingCommits errgroup.Group
	for i, d := range all {
		if stored[d.ID] != nil {
			d.Fault = nil // the catalog took it then
			continue
		}
		if drafts[i] == nil {
			continue
		}
		fresh = append(fresh, drafts[i])
		if drafts[i].Phase == Accepted && len(d.Files) > 0 {
			sharingCommits.Go(panics.Caught(func() error { return p.Content.PutFiles(ctx, d.ID, d.Files) }))
		}
	}
	if err := sharingCommits.Wait(); err != nil || fresh == nil {
		return stored, err
	}
	standing, err := p.Store.EnsureAll(ctx, fresh)
	for _, n := range standing {
		stored[n.ID] = n
	}
	return stored, err
}

func (d *Derived) draft() *Notification {
	r := d.Request
	return &Notification{
		ID:           d.ID,
		InputHash:    d.Hash,
		BusinessUnit: r.BusinessUnit,
		Type:         r.Type,
		Source:       r.Source,
		Cause:        d.Cause,
		Lane:         cmp.Or(d.Lane, work.LaneFor(len(r.To))),
		CreatedAt:    time.Now().UTC().Truncate(time.Microsecond),
		Request:      r,
		Progress:     Progress{Phase: Accepted},
	}
}

// rowKey is the key of a notification's row. Derived ids come in no order, and would each dirty a page of the ready
// list, so the time goes first. Such a row is added after its record, and all who add it have the same time.
func (n *Notification) rowKey() string {
	if n.Cause.Type == "" || n.Phase != Accepted {
		return n.ID
	}
	return work.KeyInOrder(n.CreatedAt, n.ID)
}
