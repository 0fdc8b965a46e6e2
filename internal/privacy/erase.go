package privacy

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tidings/tidings/internal/access"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/login"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/problem"
)

// Erasures take turns, since two people may be in one plan, which is rewritten whole.
const turnTicket, longestTurn = "erasure", 5 * time.Minute

// Erasure says what was erased.
type Erasure struct {
	Messages  int `json:"messages" doc:"They stay on record, with no address or content."`
	Cancelled int `json:"cancelled" doc:"Scheduled notifications that were for the person alone."`
}

// Erase removes a person from every business unit. It keeps opt-outs and suppressions, which must still be honoured.
// The directory's entry goes last, and takes the subscribed browsers with it, so a call that fails can be repeated.
func (s *Service) Erase(ctx context.Context, who access.Principal, ref directory.Ref, scope Scope) (Erasure, error) {
	p, err := s.find(ctx, who, ref, scope)
	if err != nil {
		return Erasure{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, longestTurn)
	defer cancel()
	if ours, err := s.Tickets.Add(ctx, login.Ticket{ID: turnTicket, ExpiresAt: time.Now().Add(longestTurn)}); !ours {
		return Erasure{}, cmp.Or[error](err, problem.New(problem.CodeTooMany, "another erasure is under way; try again when it has ended"))
	}
	defer func() { _, _ = s.Tickets.Delete(context.WithoutCancel(ctx), turnTicket) }() // or else it expires
	for _, erase := range []func(context.Context, *person) error{s.checkPlanned, s.eraseScheduled, s.eraseEntities, s.eraseSubscriber, s.eraseInbox, s.eraseMessages} {
		if err := erase(ctx, p); err != nil {
			return Erasure{}, err
		}
	}
	if p.recipient != nil {
		err = s.Directory.DeleteRecipient(ctx, who, ref)
	}
	erased := Erasure{Messages: len(p.messages)}
	for _, m := range p.scheduled {
		if m.Alone {
			erased.Cancelled++
		}
	}
	return erased, err
}

// checkPlanned waits for a campaign's planner, which finds its place again by the people whom it has frozen.
func (s *Service) checkPlanned(ctx context.Context, p *person) error {
	for _, m := range p.messages {
		if m.Campaign == "" {
			continue
		} else if c, err := s.Campaigns.Get(ctx, m.Campaign); err != nil {
			return err
		} else if c != nil && c.PlannedAt.IsZero() {
			return problem.New(problem.CodeWrongState, "the campaign %q is still gathering its audience; erase once it has, or cancel it", c.Name)
		}
	}
	return nil
}

// eraseScheduled cancels what is for the person alone. A stored request cannot be edited, so one that is for others too
// stands in the way, unless all that it has of the person is an id, which will find nobody.
func (s *Service) eraseScheduled(ctx context.Context, p *person) error {
	for id, m := range p.scheduled {
		if m.Detailed && !m.Alone {
			return problem.New(problem.CodeWrongState, "notification %s has this person's details and is still to go to others too; erase once it has gone, or cancel it", id)
		}
	}
	for id, m := range p.scheduled {
		if m.Alone {
			if err := s.Pipeline.Erase(ctx, id); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Service) eraseEntities(ctx context.Context, p *person) error {
	for _, k := range p.entities {
		if err := s.Entities.Store.Erase(ctx, k); err != nil {
			return err
		}
	}
	return s.Reminders.Erase(ctx, p.entities)
}

func (s *Service) eraseSubscriber(ctx context.Context, p *person) error {
	return s.Reports.EraseSubscriber(ctx, func(e notify.Entry) bool { return e.Names(p.ref, p.addresses, "") })
}

// eraseInbox leaves the bodies to the sweep of those that no message has.
func (s *Service) eraseInbox(ctx context.Context, p *person) error {
	for {
		all, err := s.inboxOf(ctx, p)
		if len(all) == 0 {
			return err
		} else if _, err := s.Inbox.Store.Delete(ctx, all); err != nil {
			return err
		}
	}
}

func (s *Service) eraseMessages(ctx context.Context, p *person) error {
	rows, err := s.billed(ctx, p)
	if err = cmp.Or(err, s.Ledger.Blank(ctx, rows)); err != nil {
		return err
	}
	const batch = 100
	for messages := range slices.Chunk(p.messages, batch) {
		if err := s.Messages.Erase(ctx, messages, p.addresses); err != nil {
			return err
		}
	}
	return nil
}
