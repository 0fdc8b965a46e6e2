package reminder

import (
	"context"
	"slices"
	"time"

	"github.com/tidings/tidings/internal/automation/entity"
	"github.com/tidings/tidings/internal/gate"
	"github.com/tidings/tidings/internal/lib/gather"
	"github.com/tidings/tidings/internal/lib/input"
	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/plan"
)

// errand is a message with the reminder that it carries.
type errand struct {
	*message.Message
	reminder *Reminder
	// state is the entity as the message was made from it.
	state input.Object
	// isAtGate marks one that is known not to have gone, whatever its status, such as an item of a digest.
	isAtGate bool
	// isAlsoInCrowd keeps it for its recipient, though the entity no longer names them.
	isAlsoInCrowd bool
	// isUnnamed marks one to a subscriber, or to a member of a crowd.
	isUnnamed bool
}

func errandOf(m *message.Message, chunk *plan.Chunk) *errand {
	e := &errand{Message: m, state: chunk.Plan.Data}
	if m.Position < len(chunk.Targets) {
		target := &chunk.Targets[m.Position]
		e.isAlsoInCrowd, e.isUnnamed = target.AlsoInCrowd, target.Mutable != nil
	}
	return e
}

// Check implements gate.Gate. It ends a message whose reminder its entity no longer calls for.
// The items of a digest are not its business: the digest asks for Verdicts.
func (s *Service) Check(ctx context.Context, candidates []*gate.Candidate) error {
	var errands []*errand
	var carriers []*gate.Candidate
	for _, c := range candidates {
		if c.Rehearsal || c.Composer == nil || c.Composer.Plan.Reminder == nil || c.Composer.Plan.Digest != nil {
			continue
		}
		errands = append(errands, errandOf(c.Message, c.Composer.Chunk))
		carriers = append(carriers, c)
	}
	if errands == nil {
		return nil
	}
	intents, err := s.findReminders(ctx, errands)
	if err != nil {
		return err
	}
	looks := &gather.Batches[*look]{}
	for i, e := range errands {
		if e.reminder == nil {
			continue
		}
		c, in := carriers[i], intents[e.reminder.Key]
		c.Verdict, err = s.judge(ctx, e, in)
		if err != nil {
			return err
		}
		// An event raises no revision, as that would empty every cache.
		c.LookAgain(func(ctx context.Context) (gate.Verdict, error) { return s.lookAgain(ctx, looks, e, in) })
	}
	return nil
}

// look is a last read of an entity's snapshot, which it may share with those of other senders.
type look struct {
	entity entity.Key
	found  map[entity.Key]*entity.Snapshot
}

func (s *Service) readTogether(ctx context.Context, looks []*look) error {
	keys := make([]entity.Key, len(looks))
	for i, l := range looks {
		keys[i] = l.entity
	}
	found, err := s.Entities.Snapshots(ctx, keys)
	for _, l := range looks {
		l.found = found
	}
	return err
}

// lookAgain costs a share of one read, unless the entity has changed.
func (s *Service) lookAgain(
	ctx context.Context,
	looks *gather.Batches[*look],
	e *errand,
	in *intent,
) (gate.Verdict, error) {
	k := e.reminder.Key
	own := &look{entity: k}
	err := looks.Do(own, func(all []*look, _ func()) error { return s.readTogether(ctx, all) })
	if err != nil {
		return gate.Verdict{}, err
	}
	if now := own.found[k]; now != nil && in.snapshot != nil && now.Stamp == in.snapshot.Stamp && now.Payload != nil {
		return in.verdictOn(e), nil
	}
	intents, err := s.intentsFrom(ctx, []entity.Key{k}, own.found)
	if err != nil {
		return gate.Verdict{}, err
	}
	return s.judge(ctx, e, intents[k])
}

// Verdicts says, by id, which of the messages carry a reminder that must no longer go, and why.
func (s *Service) Verdicts(ctx context.Context, messages []*message.Message) (map[string]gate.Verdict, error) {
	const atOnce = 100 // each has its entity's whole state
	verdicts := map[string]gate.Verdict{}
	for batch := range slices.Chunk(messages, atOnce) {
		errands, err := s.errandsOf(ctx, batch)
		if err != nil {
			return nil, err
		}
		intents, err := s.findReminders(ctx, errands)
		if err != nil {
			return nil, err
		}
		for _, e := range errands {
			if e.reminder == nil {
				continue
			}
			verdicts[e.ID], err = s.judge(ctx, e, intents[e.reminder.Key])
			if err != nil {
				return nil, err
			}
		}
	}
	return verdicts, nil
}

func (s *Service) errandsOf(ctx context.Context, messages []*message.Message) (errands []*errand, err error) {
	ids := make([]string, len(messages))
	for i, m := range messages {
		ids[i] = m.Chunk()
	}
	chunks, err := s.Content.Chunks(ctx, ids)
	for _, m := range messages {
		if chunk := chunks[m.Chunk()]; chunk != nil {
			errands = append(errands, errandOf(m, chunk))
		}
	}
	return errands, err
}

// findReminders gives each errand its reminder, and returns what is now called for about their entities.
func (s *Service) findReminders(ctx context.Context, errands []*errand) (map[entity.Key]*intent, error) {
	ids := make([]string, len(errands))
	for i, e := range errands {
		ids[i] = e.Notification
	}
	notifications, err := s.Notifications.Get(ctx, ids)
	if err != nil {
		return nil, err
	}
	var causes []string
	for _, n := range notifications {
		if n.Cause.Type == notify.CauseReminder {
			causes = append(causes, n.Cause.ID)
		}
	}
	reminders, err := s.Reminders.Get(ctx, causes)
	if err != nil {
		return nil, err
	}
	var keys []entity.Key
	for _, e := range errands {
		if n := notifications[e.Notification]; n != nil && reminders[n.Cause.ID] != nil {
			e.reminder = reminders[n.Cause.ID]
			keys = append(keys, e.reminder.Key)
		}
	}
	return s.intentsOf(ctx, keys)
}

// withdrawals are the reasons for which a message is cancelled because of its entity or rule, with their details.
var withdrawals = map[string]string{
	ReasonCondition:  "the reminder's condition no longer holds",
	ReasonDateMoved:  "the date has been moved or removed",
	ReasonDeleted:    "what it reminds of has been deleted",
	ReasonNoRule:     "the type no longer has this reminder",
	ReasonBadRule:    "the reminder's condition fails on the entity as it is now",
	ReasonReassigned: "the entity no longer names this recipient",
}

func withdrawn(reason string) gate.Verdict {
	return gate.Verdict{End: message.Cancelled, Reason: reason, Detail: withdrawals[reason]}
}

// judge also sees that someone else is told before a message ends for that reason, as the event may have come too
// early to find the message.
func (s *Service) judge(ctx context.Context, e *errand, in *intent) (gate.Verdict, error) {
	verdict := in.verdictOn(e)
	switch {
	case verdict.Reason == ReasonReassigned:
		return verdict, s.reassign(ctx, e, in)
	case verdict.Reason == "" && e.Notification != e.reminder.firstNotification():
		return s.checkRepeat(ctx, e, in)
	}
	return verdict, nil
}

func (in *intent) verdictOn(e *errand) gate.Verdict {
	w, now := in.wishes[e.reminder.ID], time.Now()
	switch {
	case w == nil:
		return withdrawn(in.reasonToEnd(e.reminder))
	case w.isPastItsDate(now):
		return gate.Verdict{Reason: ReasonTooLate, Detail: detailPastItsDate}
	case w.isSuperseded(now) && w.rule.Throttle == nil: // a throttle that has counted this one may skip the next
		return gate.Verdict{Reason: ReasonSuperseded, Detail: detailSuperseded}
	case !e.isAlsoInCrowd && in.displaces(w, e):
		return withdrawn(ReasonReassigned)
	}
	return gate.Verdict{}
}
