package campaign

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tidings/tidings/internal/auth/access"
	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/gate"
	"github.com/tidings/tidings/internal/lib/ids"
	"github.com/tidings/tidings/internal/lib/panics"
	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/plan"
)

const (
	failuresNamed = 50
	// reviewLife is how long a review that has ended is kept, and how long one may take.
	reviewLife = 10 * time.Minute
)

// Reach is whom a campaign would go to now.
type Reach struct {
	Recipients int             `json:"recipients"`
	Messages   int             `json:"messages" doc:"Those that would be sent."`
	Outcomes   []message.Count `json:"outcomes" doc:"Every recipient on every channel: created, or skipped or failed with a reason."`
	Failing    int             `json:"failing" doc:"The messages whose text cannot be rendered."`
	Failures   []Failure       `json:"failures" doc:"The first 50 of those."`
	Variants   []VariantSize   `json:"variants,omitempty" doc:"How many would be in the trial with each. The others would get the winner."`
	Unclear    string          `json:"unclear,omitempty" doc:"Why it cannot be sent yet, if a segment is unclear about some people. They are not counted."`
}

// Failure is a message whose text cannot be rendered.
type Failure struct {
	Recipient directory.Ref   `json:"recipient"`
	Name      string          `json:"name,omitempty"`
	Channel   catalog.Channel `json:"channel"`
	Reason    string          `json:"reason"`
	Detail    string          `json:"detail"`
}

// Reach judges every message as sending would, sees whether it can be rendered, and stores nothing.
func (s *Service) Reach(ctx context.Context, who access.Principal, id string) (Reach, error) {
	c, err := s.find(ctx, who, id)
	if err != nil {
		return Reach{}, err
	}
	return s.reach(ctx, c, new(atomic.Int64))
}

func (s *Service) reach(ctx context.Context, c *Campaign, checked *atomic.Int64) (Reach, error) {
	people, err := s.openAudience(ctx, c)
	if err != nil {
		return Reach{}, asConflict(err)
	}
	count := &census{Service: s, people: people, sums: message.Sums{}, vacant: vacancies{}}
	count.reach.Failures = []Failure{}
	// Reading a chunk takes about as long as judging one, so the two go side by side.
	chunks := make(chan *plan.Chunk, 1)
	both, ctx := errgroup.WithContext(ctx)
	both.Go(panics.Caught(func() error {
		defer close(chunks)
		return people.readAll(ctx, chunks)
	}))
	both.Go(panics.Caught(func() error {
		for chunk := range chunks {
			if err := count.add(ctx, chunk); err != nil {
				return err
			}
			checked.Store(int64(count.reach.Recipients))
		}
		return nil
	}))
	if err := both.Wait(); err != nil {
		return Reach{}, asConflict(err)
	}
	count.reach.Outcomes = count.sums.List()
	count.reach.Unclear = people.people.Unclear()
	return count.reach, nil
}

// judgeNext puts the next chunk of an audience through the gates.
func (s *Service) judgeNext(ctx context.Context, people *audience) (*plan.Composer, []*gate.Candidate, error) {
	chunk, err := people.next(ctx, 0)
	if err != nil {
		return nil, nil, err
	}
	composer, err := s.Content.Composer(ctx, s.Catalog, chunk)
	if err != nil {
		return nil, nil, err
	}
	candidates, err := s.Forecaster.Forecast(ctx, composer, notify.MessagesOf(composer))
	return composer, candidates, err
}

// Review is a Reach that may still be worked out.
type Review struct {
	Reach
	Done bool
	// Checked counts the recipients so far.
	Checked int
}

// review is one that this process has begun.
type review struct {
	checked atomic.Int64
	done    chan struct{}
	reach   Reach
	err     error
	// shown says that its end has been seen, so that whoever asks next is asking afresh.
	shown atomic.Bool
}

// Review works out a campaign's Reach in the background, and waits for that no longer than patience.
// With reuse it takes one that has ended lately, for someone who acts on what they were shown.
func (s *Service) Review(
	ctx context.Context,
	who access.Principal,
	id string,
	patience time.Duration,
	reuse bool,
) (Review, error) {
	c, err := s.find(ctx, who, id)
	if err != nil {
		return Review{}, err
	}
	r := s.reviewOf(ctx, c, reuse)
	select {
	case <-r.done:
		r.shown.Store(true)
		return Review{Reach: r.reach, Done: true, Checked: r.reach.Recipients}, r.err
	case <-time.After(patience):
		return Review{Checked: int(r.checked.Load())}, nil
	case <-ctx.Done():
		return Review{}, ctx.Err()
	}
}

func (s *Service) reviewOf(ctx context.Context, c *Campaign, reuse bool) *review {
	leftOut := c.Excepted + strings.Join(c.ExcludeGroups, "\n")
	parts := []string{c.ID, c.Texts, c.Chosen, c.Site, c.Dedupe, leftOut, fmt.Sprint(c.Trial)}
	name := ids.Derive(append(parts, c.Groups...)...)
	if known, ok := s.reviews.Load(name); ok {
		if r := known.(*review); !r.shown.Load() || (reuse && r.err == nil) {
			return r
		}
	}
	r := &review{done: make(chan struct{})}
	s.reviews.Store(name, r)
	go func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reviewLife)
		defer cancel()
		r.err = panics.Catch(func() (err error) {
			r.reach, err = s.reach(ctx, c, &r.checked)
			return err
		})
		close(r.done)
		time.AfterFunc(reviewLife, func() { s.reviews.CompareAndDelete(name, r) })
		time.AfterFunc(time.Minute, func() { r.shown.Store(true) }) // whoever asked has left
	}()
	return r
}
