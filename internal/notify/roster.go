package notify

import (
	"context"
	"slices"
	"time"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/problem"
	"github.com/tidings/tidings/internal/plan"
)

// Audience is all whom one notification or campaign is for.
type Audience struct {
	// Owner is the id of the notification or campaign while it is being planned. A rehearsal has none, and stores nothing.
	Owner string
	// Request has the entries, and what they are about.
	Request *Request
	// Groups and ExceptGroups are a campaign's. One of Groups that is gone counts as empty.
	Groups, ExceptGroups []string
	// IsCampaign leaves the source out of the targets.
	IsCampaign bool
	// AsOf is directory.Crowd's.
	AsOf time.Time

	setting  catalog.Setting
	channels catalog.Channels
}

// Roster yields an audience a chunk at a time, in the order of compareTargets and in little memory. After a crash it
// goes on behind the chunks that stand, so that nobody is in two or in none.
//
// Lists and followers alone are read as they are. With a segment or a crowd to leave out, all are worked out at one
// moment. That is stored until the last chunk stands, so that a second pass goes on with the same people.
type Roster struct {
	Audience
	pipeline *Pipeline
	plan     *plan.Plan
	// named are those whom entries name one by one, the copies and the rooms.
	named       []plan.Target
	subscribers []*directory.Member
	leftOut     *exclusion
	streams     []*stream
	unclear     string
	isOpen      bool
	// last is the latest target that is in a chunk. Before is the person before that one, who may have further sources.
	last   plan.Target
	before directory.Ref
}

// Roster looks up those whom an audience names. Its crowds are not read until they are needed.
func (p *Pipeline) Roster(ctx context.Context, frozen *plan.Plan, a Audience) (*Roster, error) {
	known, err := p.lookUp(ctx, []*draft{{Notification: &Notification{Request: a.Request}}})
	if err != nil {
		return nil, err
	}
	if isTooWide(a.Request, known) {
		return nil, problem.Invalid("to", "its links lead to too many people")
	}
	return p.rosterOf(frozen, a, known), nil
}

func (p *Pipeline) rosterOf(frozen *plan.Plan, a Audience, known people) *Roster {
	r := &Roster{Audience: a, pipeline: p, plan: frozen, leftOut: exclusionOf(a.Request.Except, &frozen.Unit, known)}
	// Subscribers are not addressed by name, so they come after the crowds, as one more.
	for _, s := range a.setting.Subscribers {
		if found := known[s.Ref()]; found.In(frozen.Unit.ID) && s.Follows(a.Request.Site) && !a.Request.OnlyTo {
			r.subscribers = append(r.subscribers, found.Member())
		}
	}
	slices.SortFunc(r.subscribers, func(a, b *directory.Member) int { return a.Ref.Compare(b.Ref) })
	a.setting.Subscribers = slices.DeleteFunc(slices.Clone(a.setting.Subscribers), func(s catalog.Subscriber) bool {
		return known[s.Ref()].In(frozen.Unit.ID)
	})
	r.named = addRooms(targetsOf(a.Request, frozen, a.setting, known), a.channels, a.Request.Source)
	if a.IsCampaign {
		for i := range r.named {
			r.named[i].Source = plan.Source{}
		}
	}
	return r
}

// Named returns the target of someone whom an entry names, or nil.
func (r *Roster) Named(ref directory.Ref) *plan.Target {
	i := slices.IndexFunc(r.named, func(t plan.Target) bool { return t.Recipient == ref })
	if i < 0 {
		return nil
	}
	return &r.named[i]
}

// Unclear says why, once the roster is open, if a segment is unclear about some people. They are not yielded.
func (r *Roster) Unclear() string { return r.unclear }

// Next returns the targets of the next chunk, and whether any follow. Its problems are those of Open.
func (r *Roster) Next(ctx context.Context) (targets []plan.Target, more bool, err error) {
	if err := r.Open(ctx); err != nil {
		return nil, false, err
	}
	for {
		first, err := r.first(ctx)
		if err != nil {
			return nil, false, err
		}
		if first == nil || (len(targets) == plan.ChunkSize && r.wants(*first)) {
			return targets, first != nil, r.offerUnmuted(ctx, targets)
		}
		if targets == nil {
			targets = make([]plan.Target, 0, min(r.atHand(), plan.ChunkSize))
		}
		t := r.take(*first)
		if len(targets) < plan.ChunkSize && r.wants(t) {
			targets = append(targets, t)
			r.pass(t)
		}
	}
}

// atHand counts the targets that have been read and not yet taken.
func (r *Roster) atHand() int {
	count := len(r.named)
	for _, s := range r.streams {
		count += len(s.waiting)
	}
	return count
}

func (r *Roster) wants(t plan.Target) bool { return compareTargets(t, r.last) > 0 && !r.leftOut.has(t) }

// first returns the earliest target that waits, or nil. Of two that are equal, the one that was named stands.
func (r *Roster) first(ctx context.Context) (first *plan.Target, err error) {
	if len(r.named) > 0 {
		first = &r.named[0]
	}
	for _, s := range r.streams {
		head, err := s.peek(ctx)
		if err != nil {
			return nil, err
		}
		if head != nil && (first == nil || compareTargets(*head, *first) < 0) {
			first = head
		}
	}
	return first, nil
}

// take removes every way that leads to the first target, and makes one of them.
func (r *Roster) take(t plan.Target) plan.Target {
	isNamed := len(r.named) > 0 && compareTargets(r.named[0], t) == 0
	if isNamed {
		r.named = r.named[1:]
	}
	isFirstWay := !isNamed
	for _, s := range r.streams {
		if len(s.waiting) == 0 || compareTargets(s.waiting[0], t) != 0 {
			continue
		}
		way := s.waiting[0]
		s.pop()
		switch {
		case isFirstWay || (t.Skip != "" && way.Skip == ""):
			t, isNamed, isFirstWay = way, false, false
		case isNamed:
			t.AlsoInCrowd = true
		default:
			t.Mutable = joinWays(t.Mutable, way.Mutable)
		}
	}
	return t
}

func (r *Roster) pass(t plan.Target) {
	if t.Recipient != r.last.Recipient {
		r.before = r.last.Recipient
	}
	r.last = plan.Target{Recipient: t.Recipient, Source: t.Source}
}

// GoPast takes in a chunk that an earlier pass froze. It must not follow Next.
func (r *Roster) GoPast(chunk *plan.Chunk) {
	for _, t := range chunk.Targets {
		if !t.Erased {
			r.pass(t)
		}
	}
}

// CloseInboxes is for targets that have been given their owners.
func (r *Roster) CloseInboxes(targets []plan.Target) { r.leftOut.closeInboxes(targets) }

// offerUnmuted sees that someone who follows several things is not offered to mute one that they have muted already.
func (r *Roster) offerUnmuted(ctx context.Context, targets []plan.Target) error {
	var refs []directory.Ref
	for _, t := range targets {
		if t.Mutable != nil && len(t.Mutable.Follows) > 1 {
			refs = append(refs, t.Recipient)
		}
	}
	if refs == nil {
		return nil
	}
	mutes, err := r.pipeline.People.Mutes(ctx, r.plan.Unit.ID, refs)
	for _, t := range targets {
		if t.Mutable == nil || len(t.Mutable.Follows) < 2 {
			continue
		}
		follows := t.Mutable.Follows
		isHeard := func(s plan.Source) bool { return !slices.Contains(mutes[t.Recipient], directory.Thing(s)) }
		if i := slices.IndexFunc(follows, isHeard); i > 0 {
			follows[0], follows[i] = follows[i], follows[0]
		}
	}
	return err
}
