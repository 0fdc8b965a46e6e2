package campaign

import (
	"context"
	"slices"
	"time"

	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/plan"
	"github.com/tidings/tidings/internal/work"
)

// Generate is the work.Handler that turns a campaign's chunks into messages. It makes only those that are missing.
func (s *Service) Generate(ctx context.Context, items []work.Item, report func(work.Item, work.Outcome)) error {
	for _, item := range items {
		made, outcome, err := s.generate(ctx, item.Subject, item.Line)
		if err != nil {
			return err
		}
		report(notify.Carrying(item, made), outcome)
	}
	return nil
}

// generate makes the messages of one line, or with none, all.
func (s *Service) generate(ctx context.Context, chunk, line string) (message.Fresh, work.Outcome, error) {
	id, _ := plan.ParseChunkID(chunk)
	parked := work.Outcome{WaitsFor: pauseOf(id)}
	onward := work.Outcome{Next: work.Deliver}
	state, err := s.Campaigns.State(ctx, id)
	if err != nil || state == Paused {
		return message.Fresh{}, parked, err
	}
	started := time.Now()
	composer, err := s.composerOf(ctx, chunk)
	switch code := message.ReasonOf(err); {
	case code != "" && state == Cancelled:
		return message.Fresh{}, onward, s.cancelChunk(ctx, chunk, true)
	case code != "":
		return message.Fresh{}, parked, s.noteFault(ctx, id, Paused, code, err.Error())
	case err != nil:
		return message.Fresh{}, parked, err
	}
	messages := slices.DeleteFunc(notify.MessagesOf(composer), func(m *message.Message) bool { return !m.StandsIn(line) })
	for _, m := range messages {
		if state == Cancelled && m.Status == message.Created {
			m.Status, m.Reason = message.Cancelled, ReasonCancelled
		}
	}
	conflicts, err := s.Pipeline.Ensure(ctx, messages)
	if err != nil {
		return message.Fresh{}, onward, err
	}
	if detail, found := conflicts[chunk]; found {
		if err := s.noteFault(ctx, id, Started, message.ReasonConflict, detail); err != nil {
			return message.Fresh{}, onward, err
		}
		if err := message.StopChunk(ctx, s.Messages, chunk, message.Failed, message.ReasonConflict, detail); err != nil {
			return message.Fresh{}, onward, err
		}
	}
	s.Tracer.Step(ctx, composer.Plan.TraceParent, "generate", chunk, started)
	return message.Fresh{Composer: composer, Messages: messages}, onward, nil
}

func (s *Service) composerOf(ctx context.Context, chunk string) (*plan.Composer, error) {
	stored, err := s.Content.Chunks(ctx, []string{chunk})
	if err != nil {
		return nil, err
	}
	return s.Pipeline.ComposerOf(ctx, chunk, stored[chunk])
}
