package notify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidings/tidings/internal/address"
	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/content"
	"github.com/tidings/tidings/internal/delivery"
	"github.com/tidings/tidings/internal/problem"
	"github.com/tidings/tidings/internal/work"
)

// Generate is the work.Handler that turns chunks into messages.
func (p *Pipeline) Generate(ctx context.Context, items []work.Item, report func(work.Item, work.Outcome)) error {
	chunks, err := p.Content.Chunks(ctx, subjects(items))
	if err != nil {
		return err
	}
	var messages []*delivery.Message
	for i, item := range items {
		if chunks[item.Subject] == nil {
			err = p.stop(ctx, item.Subject, delivery.ReasonContentMissing, "chunk "+item.Subject+" is not in the blob store")
		} else if composer, loadErr := content.NewComposer(ctx, p.Catalog, chunks[item.Subject]); loadErr != nil {
			err = loadErr
		} else {
			made := messagesOf(composer)
			messages, items[i].Carried = append(messages, made...), made
		}
		if err != nil {
			return err
		}
	}
	if err := p.ensure(ctx, messages); err != nil {
		return err
	}
	for _, item := range items {
		// Only messages that this pass inserted are known without a read.
		if made, _ := item.Carried.([]*delivery.Message); slices.ContainsFunc(made, func(m *delivery.Message) bool { return m.ETag == "" }) {
			item.Carried = nil
		}
		report(item, work.Outcome{Next: work.Deliver})
	}
	return nil
}

// ensure stores the messages, and stops each chunk that is at odds with what is stored.
func (p *Pipeline) ensure(ctx context.Context, messages []*delivery.Message) error {
	conflicts := map[string][]string{}
	for batch := range slices.Chunk(messages, content.ChunkSize) {
		ids, err := p.Messages.Ensure(ctx, batch)
		if err != nil {
			return err
		}
		for _, id := range ids {
			chunk := (&delivery.Message{ID: id}).Chunk()
			conflicts[chunk] = append(conflicts[chunk], id)
		}
	}
	for chunk, ids := range conflicts {
		detail := fmt.Sprintf("%d stored messages differ from the plan, among them %s", len(ids), ids[0])
		if err := p.stop(ctx, chunk, delivery.ReasonConflict, detail); err != nil {
			return err
		}
	}
	return nil
}

// stop ends the automatic sending of a chunk, and shows why on its notification.
func (p *Pipeline) stop(ctx context.Context, chunk, reason, detail string) error {
	p.Log.Error("sending stopped", "chunk", chunk, "reason", reason, "detail", detail)
	if err := delivery.StopChunk(ctx, p.Messages, chunk, reason, detail); err != nil {
		return err
	}
	id, _, _ := strings.Cut(chunk, "-")
	stored, err := p.Store.Get(ctx, []string{id})
	if n := stored[id]; n != nil {
		n.Phase, n.Reason, n.Detail = Failed, reason, detail
		_, err = p.Store.Move(ctx, []Move{{ID: id, From: Planned, To: n.Progress}})
	}
	return err
}

// messagesOf reads nothing but the chunk and the versions that it pins, so every retry gives the same messages.
func messagesOf(c *content.Composer) []*delivery.Message {
	channels, chunk, now := c.Kit.Type.Channels.List(), c.ID(), delivery.Now()
	messages := make([]*delivery.Message, 0, len(c.Targets)*len(channels))
	for position := range c.Targets {
		target := &c.Targets[position]
		for _, channel := range channels {
			choice := c.Choose(position, channel)
			m := &delivery.Message{
				Identity: delivery.Identity{
					BusinessUnit: c.Plan.Unit.ID, Notification: c.Plan.Notification, Type: c.Plan.Templates.Type,
					Recipient: target.Recipient, Source: target.Source, Channel: channel,
					Template: choice.Template, Locale: choice.Locale,
				},
				CreatedAt: now, Position: position, InDirectory: target.InDirectory, Sensitive: c.Plan.Sensitive,
				State: delivery.State{Status: delivery.Created, UpdatedAt: now},
			}
			m.ID = delivery.MessageID(chunk, m.Identity)
			if m.Address, m.Reason, m.Detail = destination(target, channel, c.Plan.Unit.Region); m.Reason != "" {
				m.Status = delivery.Skipped
			}
			messages = append(messages, m)
		}
	}
	return messages
}

// destination returns where a target is reached on a channel, or why it is not.
func destination(t *content.Target, channel catalog.Channel, region string) (to, reason, detail string) {
	var err error
	switch {
	case t.Skip != "":
		return "", t.Skip, ""
	case channel == catalog.InApp:
		return "", delivery.ReasonChannelUnavailable, "this version has no inbox"
	case channel == catalog.Email && t.Email != "":
		to = t.Email
		_, err = address.Email(to)
	case channel == catalog.SMS && t.Phone != "":
		to = t.Phone
		_, err = address.Phone(to, region)
	default:
		return "", delivery.ReasonNoAddress, ""
	}
	if err != nil {
		return problem.Excerpt(to, 254), delivery.ReasonInvalidAddress, "the address " + err.Error()
	}
	return to, "", ""
}
