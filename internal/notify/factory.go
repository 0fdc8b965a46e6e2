package notify

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/tidings/tidings/internal/auth/access"
	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/ids"
	"github.com/tidings/tidings/internal/lib/input"
	"github.com/tidings/tidings/internal/lib/panics"
	"github.com/tidings/tidings/internal/lib/problem"
	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/plan"
	"github.com/tidings/tidings/internal/upkeep/tracing"
	"github.com/tidings/tidings/internal/work"
)

// Accept makes a notification durable. With an idempotency key, a replay returns the first one.
func (p *Pipeline) Accept(
	ctx context.Context,
	who access.Principal,
	idempotencyKey string,
	request *Request,
) (Summary, error) {
	n, files, err := p.draft(ctx, who, idempotencyKey, request)
	if err != nil {
		return Summary{}, err
	}
	refusal := p.admit(ctx, n, true)
	var stored *Notification
	isSimple := refusal == nil && len(files) == 0 && request.isSmall()
	switch {
	case isSimple && p.mayStoreWhole(n):
		a := &arrival{Notification: n}
		if err := p.storeWithOthers(context.WithoutCancel(ctx), a); err != nil {
			return Summary{}, err
		}
		if a.isNew {
			return a.stored.summary(nil), nil
		}
		stored = a.stored
	case !isSimple && idempotencyKey != "":
		// A replay must succeed though the catalog would now refuse it, and must store no file. Storing also adds a row,
		// which has every chunk generated again: only for a small one is that cheaper than a read before each call.
		found, err := p.Store.Get(ctx, []string{n.ID})
		if err != nil {
			return Summary{}, err
		}
		stored = found[n.ID]
	}
	if stored == nil {
		if refusal != nil {
			return Summary{}, refusal
		}
		if stored, err = p.store(ctx, n, files); err != nil {
			return Summary{}, err
		}
		if stored == n {
			return n.summary(nil), nil
		}
	}
	if stored.InputHash != n.InputHash {
		return Summary{}, problem.New(problem.CodeConflict,
			"this Idempotency-Key made notification %s from another body; nothing was changed", stored.ID)
	}
	if stored.Phase != Accepted {
		return p.summarise(ctx, stored)
	}
	return stored.summary(nil), p.Ready.Add(ctx, stored.item()) // the first call may have failed before its row
}

// draft turns a request into a notification, and returns the bytes of its attachments.
func (p *Pipeline) draft(
	ctx context.Context,
	who access.Principal,
	idempotencyKey string,
	request *Request,
) (*Notification, map[string][]byte, error) {
	unit, err := directory.New(p.People).UnitNamed(ctx, who, request.BusinessUnit)
	if err != nil {
		return nil, nil, err
	}
	files, err := request.unpack()
	if err != nil {
		return nil, nil, err
	}
	request.TraceParent = tracing.ParentOf(ctx)
	n := &Notification{
		ID: NotificationID(unit, idempotencyKey), BusinessUnit: unit, Type: request.Type, Source: request.Source,
		Lane: work.LaneFor(len(request.To)), CreatedAt: time.Now().UTC().Truncate(time.Microsecond), SendAt: request.SendAt,
		Request: request, Progress: Progress{Phase: Accepted},
	}
	if idempotencyKey != "" {
		n.InputHash, err = request.hash()
	}
	return n, files, err
}

// NotificationID returns the id of a direct call. Without an idempotency key each call is new.
func NotificationID(unit, idempotencyKey string) string {
	if idempotencyKey == "" {
		return ids.New()
	}
	return ids.Derive("direct", unit, idempotencyKey)
}

// admit holds a notification against the catalog. It marks one that is skipped, and refuses one that is wrong.
func (p *Pipeline) admit(ctx context.Context, n *Notification, direct bool) error {
	t, _, reason, err := p.typeInForce(ctx, n)
	if err != nil {
		return err
	}
	if direct && t != nil && (t.Event != nil || t.Reminder != nil) {
		wrong := problem.New(problem.CodeWrongPath, "%s is made from events, and cannot also be sent directly", t.Key)
		return wrong.At("type")
	}
	if reason != "" {
		// The data is not kept: this may be a sensitive type, misspelt.
		n.Progress = Progress{Phase: Skipped, Reason: reason, Named: n.Request.named()}
		n.Request = nil
		return nil
	}
	n.Sensitive = t.Sensitive
	if t.Sensitive && len(n.Request.To) > maxSensitiveEntries {
		return problem.Invalid("to", "a sensitive type may have %d entries", maxSensitiveEntries)
	}
	if t.Sensitive && slices.ContainsFunc(n.Request.To, Entry.IsCrowd) {
		return problem.Invalid("to", "a sensitive type goes to people by name, not to a group or to followers")
	}
	if err := p.checkCrowdsOf(ctx, n.BusinessUnit, n.Request.To, n.Request.Except); err != nil {
		return err
	}
	if t.Sensitive || t.Urgent {
		n.Lane = work.UrgentLaneFor(len(n.Request.To))
	}
	return CheckData(t, n.Request)
}

// typeInForce returns the notification's type and setting, and the reason if they skip it.
func (p *Pipeline) typeInForce(
	ctx context.Context,
	n *Notification,
) (*catalog.Current, catalog.Setting, string, error) {
	t, err := p.Catalog.Type(ctx, n.Type)
	if t == nil {
		return nil, catalog.Setting{}, ReasonUnknownType, err
	}
	setting, err := p.Catalog.Setting(ctx, n.BusinessUnit, t)
	if setting.Off {
		return t, setting, ReasonTypeDisabled, err
	}
	return t, setting, "", err
}

// CheckData holds the data that each entry would see against the type's schema.
func CheckData(t *catalog.Current, request *Request) error {
	if t.Schema == nil {
		return nil
	}
	// The shared data is checked again for each entry that adds to it.
	const maxValuesChecked = 5_000_000
	sharedValues, checked := input.Count(map[string]any(request.Data)), 0
	sharedAlone := len(request.To) == 0
	for i, entry := range request.To {
		if len(entry.Data) == 0 {
			sharedAlone = true
			continue
		}
		checked += sharedValues
		if checked > maxValuesChecked {
			return problem.Invalid(
				"to",
				"too many entries have data of their own for this much shared data; split the notification",
			)
		}
		merged := input.Object{}
		maps.Copy(merged, request.Data)
		maps.Copy(merged, entry.Data)
		if err := t.CheckData(merged); err != nil {
			return problem.Within(problem.Item("to", i)+".data", err)
		}
	}
	if !sharedAlone {
		return nil
	}
	return problem.Within("data", t.CheckData(request.Data))
}

// store writes the record and its row side by side, so that on one database they share a commit.
// Either may be left alone by a failure: the scheduler drops such a row, and Repair finds such a record.
func (p *Pipeline) store(ctx context.Context, n *Notification, files map[string][]byte) (*Notification, error) {
	if n.Phase != Accepted {
		return p.Store.Ensure(ctx, n)
	}
	if len(files) > 0 {
		if err := p.Content.PutFiles(ctx, n.ID, files); err != nil {
			return nil, err
		}
	}
	ctx = context.WithoutCancel(ctx)
	started, reserved := time.Now(), make(chan error, 1)
	row := n.item()
	row.Carried = new(*n)
	rows := p.Ready.Reserve(row)
	go func() { reserved <- panics.Catch(func() error { return p.Ready.Add(ctx, rows...) }) }()
	stored, err := p.Store.Ensure(ctx, n)
	err = errors.Join(err, <-reserved)
	if err != nil || stored != n {
		return stored, err
	}
	if time.Since(started) > p.Ready.Lease()/2 {
		return n, p.Ready.Add(ctx, n.item()) // the row may have been dropped while the record was on its way
	}
	p.Ready.Begin(rows...)
	return n, nil
}

// Parcel is a chunk that another producer has planned.
type Parcel struct {
	*plan.Composer
	Lane      work.Lane
	Cause     plan.Source
	InputHash string
}

// sourceOf returns what all of a chunk's targets are about, if that is one thing.
func sourceOf(c *plan.Chunk) plan.Source {
	if len(c.Targets) == 0 {
		return plan.Source{}
	}
	first := c.Targets[0].Source
	if slices.ContainsFunc(c.Targets, func(t plan.Target) bool { return t.Source != first }) {
		return plan.Source{}
	}
	return first
}

func notificationOf(kit *catalog.Kit, c *plan.Chunk, r *plan.Record) *Notification {
	return &Notification{
		ID:           c.Plan.Notification,
		BusinessUnit: c.Plan.Unit.ID,
		Type:         c.Plan.Templates.Type,
		Source:       sourceOf(c),
		Cause:        r.Cause,
		InputHash:    r.InputHash,
		Sensitive:    c.Plan.Sensitive,
		Lane:         r.Lane,
		CreatedAt:    c.Plan.FrozenAt,
		Progress:     Progress{Phase: Planned, Chunks: 1, Messages: countMessages(kit, c)},
	}
}

// SendChunk makes a notification of a parcel, about the source of its targets. It returns the one that stands, which
// is that of the first chunk frozen under its id.
func (p *Pipeline) SendChunk(ctx context.Context, c Parcel) (*Notification, error) {
	proposed := *c.Chunk
	proposed.Record = &plan.Record{Lane: c.Lane, Cause: c.Cause, InputHash: c.InputHash}
	standing, err := p.Content.Freeze(ctx, []*plan.Chunk{&proposed})
	if err != nil {
		return nil, err
	}
	n := notificationOf(c.Kit, standing[0], cmp.Or(standing[0].Record, proposed.Record))
	// The row comes first, as no sweep looks for a planned notification that lacks one.
	item := n.item()
	item.Stage, item.Subject = work.Generate, c.ID()
	if err := p.Ready.Add(ctx, item); err != nil {
		return nil, err
	}
	return p.Store.Ensure(ctx, n)
}

// ensureRecords stores the notifications of parcels whose producers stopped after adding the row.
func (p *Pipeline) ensureRecords(ctx context.Context, parcels []*plan.Composer) error {
	if len(parcels) == 0 {
		return nil
	}
	ids := make([]string, len(parcels))
	for i, c := range parcels {
		ids[i] = c.Plan.Notification
	}
	stored, err := p.Store.Get(ctx, ids)
	if err != nil {
		return err
	}
	for _, c := range parcels {
		if stored[c.Plan.Notification] != nil {
			continue
		}
		if _, err := p.Store.Ensure(ctx, notificationOf(c.Kit, c.Chunk, c.Record)); err != nil {
			return err
		}
	}
	return nil
}

// OnlyMessageOf returns the first message of a parcel's notification. It does not wait for the generator, so that the
// caller can look the message up at once.
func (p *Pipeline) OnlyMessageOf(ctx context.Context, n *Notification) (*message.Message, error) {
	id := plan.ChunkID(n.ID, 0)
	chunks, err := p.Content.Chunks(ctx, []string{id})
	if err != nil {
		return nil, err
	}
	composer, err := p.ComposerOf(ctx, id, chunks[id])
	if err != nil {
		return nil, err
	}
	made := MessagesOf(composer)
	if len(made) == 0 {
		return nil, problem.New(problem.CodeWrongState, "the data of this message has been erased; send a new notification")
	}
	if _, err := p.Ensure(ctx, made); err != nil {
		return nil, err
	}
	return p.Operator.Find(ctx, access.Installation, made[0].ID)
}
