package notify

import (
	"cmp"
	"context"
	"slices"

	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/plan"
)

// reader returns the members that follow someone, and whom to go on after, which is nobody at the end.
type reader func(ctx context.Context, after directory.Ref) ([]*directory.Member, directory.Ref, error)

// stream yields the targets of one crowd by kind and id, a page at a time.
type stream struct {
	read reader
	// entry has what its targets get beside the plan.
	entry    Entry
	sourceOf func(plan.Target) plan.Source
	// topic is what its people could mute, beside what they follow.
	topic plan.Source

	// waiting is what is left of page.
	waiting, page []plan.Target
	after         directory.Ref
	isRead        bool
}

// rewind makes it begin again after someone.
func (s *stream) rewind(after directory.Ref) {
	s.waiting, s.after, s.isRead = nil, after, false
}

// peek returns nil at the end.
func (s *stream) peek(ctx context.Context) (*plan.Target, error) {
	for len(s.waiting) == 0 {
		if s.isRead {
			return nil, nil //nolint:nilnil // it is the end
		}
		members, next, err := s.read(ctx, s.after)
		if err != nil {
			return nil, err
		}
		s.after, s.isRead = next, next == directory.Ref{}
		s.page = slices.Grow(s.page[:0], len(members))
		s.waiting = s.page[:len(members)]
		for i, m := range members {
			s.waiting[i] = s.targetOf(m)
		}
	}
	return &s.waiting[0], nil
}

func (s *stream) pop() { s.waiting = s.waiting[1:] }

func (s *stream) targetOf(m *directory.Member) plan.Target {
	t := plan.TargetOf(m)
	if !m.Active {
		t = plan.Target{Recipient: m.Ref, Skip: message.ReasonInactive}
	}
	t.Source = s.sourceOf(t)
	t.Data, t.Attachments = s.entry.Data, AttachmentsOf(s.entry.Attachments)
	t.Mutable = mutableAbout(s.topic)
	if followed := s.entry.FollowersOf; followed != (plan.Source{}) {
		t.Mutable = &plan.Mutable{About: s.topic, Follows: []plan.Source{followed}}
	}
	return t
}

// each visits all of its targets, and then begins again.
func (s *stream) each(ctx context.Context, visit func(*plan.Target)) error {
	defer s.rewind(directory.Ref{})
	for {
		t, err := s.peek(ctx)
		if t == nil {
			return err
		}
		visit(t)
		s.pop()
	}
}

// joinWays returns what would silence a message that reaches someone in two ways, neither of them by name.
func joinWays(first, second *plan.Mutable) *plan.Mutable {
	var a, b plan.Mutable
	if first != nil {
		a = *first
	}
	if second != nil {
		b = *second
	}
	about := cmp.Or(a.About, b.About)
	if a.Follows == nil || b.Follows == nil {
		return mutableAbout(about)
	}
	return &plan.Mutable{About: about, Follows: slices.Concat(a.Follows, b.Follows)}
}

func (r *Roster) streamOf(e Entry, read reader) *stream {
	s := &stream{read: read, entry: e}
	if r.IsCampaign {
		s.sourceOf = func(plan.Target) plan.Source { return plan.Source{} }
		return s
	}
	s.sourceOf = func(t plan.Target) plan.Source { return cmp.Or(e.Source, r.Request.Source, ownSource(t)) }
	s.topic = cmp.Or(e.Source, r.Request.topic())
	return s
}

// pageSize shares a chunk's worth of memory among the streams.
func pageSize(streams int) int {
	const least = 100
	return max(least, plan.ChunkSize/streams)
}

// resumeAfter returns whom to go on after, or nobody if a page is the last.
func resumeAfter(members []*directory.Member, size int) directory.Ref {
	if len(members) < size {
		return directory.Ref{}
	}
	return members[size-1].Ref
}

func (r *Roster) readerOf(c directory.Crowd, streams int) reader {
	return func(ctx context.Context, after directory.Ref) ([]*directory.Member, directory.Ref, error) {
		members, err := r.pipeline.Directory.MembersOf(ctx, r.plan.Unit.ID, c, after, pageSize(streams))
		return members, resumeAfter(members, pageSize(streams)), err
	}
}

// readerOfSet finds a small list's people through the list. A set alone takes a walk over the whole business unit.
func (r *Roster) readerOfSet(c directory.Crowd, set directory.Set, hasSegment bool, streams int) reader {
	if hasSegment || len(set) > plan.ChunkSize {
		return func(ctx context.Context, after directory.Ref) ([]*directory.Member, directory.Ref, error) {
			members, err := r.pipeline.Directory.MembersIn(ctx, r.plan.Unit.ID, set, after, pageSize(streams))
			return members, resumeAfter(members, pageSize(streams)), err
		}
	}
	readList := r.readerOf(c, streams)
	return func(ctx context.Context, after directory.Ref) ([]*directory.Member, directory.Ref, error) {
		members, next, err := readList(ctx, after)
		return slices.DeleteFunc(members, func(m *directory.Member) bool { return !set.Has(m.Ref) }), next, err
	}
}

func (r *Roster) readSubscribers(context.Context, directory.Ref) ([]*directory.Member, directory.Ref, error) {
	return r.subscribers, directory.Ref{}, nil
}
