package notify

import (
	"iter"
	"slices"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/clock"
	"github.com/tidings/tidings/internal/lib/problem"
	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/plan"
)

// reach is the channels of a type, by whom they reach. A digest or a resend has one, for a person and a room alike.
type reach struct {
	personal []catalog.Channel
	rooms    map[string][]catalog.Channel
}

func channelsOf(kit *catalog.Kit, plan *plan.Plan) reach {
	if r := plan.Resend; r != nil {
		return reach{personal: []catalog.Channel{r.Channel}}
	}
	if d := plan.Digest; d != nil {
		return reach{personal: []catalog.Channel{d.Channel}}
	}
	return reach{kit.Type.Channels.Personal(), kit.Type.Channels.Rooms()}
}

func (r reach) of(t *plan.Target) []catalog.Channel {
	if t.Recipient.Kind == directory.Room && r.rooms != nil {
		return r.rooms[t.Recipient.ID]
	}
	return r.personal
}

// ways yields the channel and the platform of each message that a target gets.
func (r reach) ways(t *plan.Target) iter.Seq2[catalog.Channel, catalog.Platform] {
	return func(yield func(catalog.Channel, catalog.Platform) bool) {
		for _, channel := range r.of(t) {
			for _, platform := range t.PlatformsOn(channel) {
				if !yield(channel, platform) {
					return
				}
			}
		}
	}
}

// countMessages returns how many messages a chunk has.
func countMessages(kit *catalog.Kit, c *plan.Chunk) (count int) {
	channels := channelsOf(kit, &c.Plan)
	for i := range c.Targets {
		for range channels.ways(&c.Targets[i]) {
			count++
		}
	}
	return count
}

// MessagesOf reads nothing but the chunk and the versions that it pins, so every retry gives the same messages.
func MessagesOf(c *plan.Composer) []*message.Message {
	channels := channelsOf(c.Kit, &c.Plan)
	chunk := c.ID()
	now := clock.Now()
	origin := message.OriginOf(chunk)
	made := make([]message.Message, 0, countMessages(c.Kit, c.Chunk)) // one block is less work for the collector
	messages := make([]*message.Message, 0, cap(made))
	for position := range c.Targets {
		target := &c.Targets[position]
		if target.Erased {
			continue
		}
		for channel, platform := range channels.ways(target) {
			choice := c.Choose(position, channel)
			made = append(made, message.Message{
				Identity: message.Identity{
					BusinessUnit: c.Plan.Unit.ID, Origin: origin, Type: c.Plan.Templates.Type,
					Recipient: target.Recipient, Source: c.SourceOf(target), Channel: channel,
					Platform: platform, Template: choice.Template, Locale: choice.Locale,
				},
				CreatedAt: now, Position: position, InDirectory: target.InDirectory, Sensitive: c.Plan.Sensitive,
				State: message.State{Status: message.Created, UpdatedAt: now},
			})
			m := &made[len(made)-1]
			m.Address, m.Reason, m.Detail = Destination(target, channel, &c.Plan)
			if m.Reason != "" {
				m.Status = message.Skipped
			}
			if origin.Campaign != "" {
				m.ID = message.CampaignMessageID(chunk, m.Identity, m.Address)
			} else {
				m.ID = message.IDOf(chunk, m.Identity)
			}
			messages = append(messages, m)
		}
	}
	return messages
}

// Destination returns where a target is reached on a channel, or why it is not.
func Destination(t *plan.Target, channel catalog.Channel, plan *plan.Plan) (to, reason, detail string) {
	var err error
	switch {
	case t.Skip != "":
		return "", t.Skip, ""
	case channel.IsInbox() && plan.Sensitive:
		return "", message.ReasonChannelUnavailable, "an inbox would keep what a sensitive type must erase"
	case channel.IsInbox():
		to = t.Owner.Inbox()
		if to == "" {
			return "", message.ReasonNotEligible, t.NoOwner
		}
	case channel.IsRoom() && plan.Sensitive:
		return "", message.ReasonChannelUnavailable, "a room would keep what a sensitive type must erase"
	case channel.IsRoom():
		to = t.Recipient.ID
	case channel.Uses(catalog.Devices):
		to = t.Address(channel)
		if !t.InDirectory || t.Recipient.Inbox() == "" {
			return "", message.ReasonNoSubscription, "only an account, an employee or an enterprise user can have a device"
		}
	case t.Address(channel) != "":
		to = t.Address(channel)
		_, err = channel.Normalise(to, plan.Unit.Region)
	default:
		return "", message.ReasonNoAddress, ""
	}
	switch {
	case err != nil:
		return problem.Excerpt(to, 254), message.ReasonInvalidAddress, "the address " + err.Error()
	case slices.Contains(t.Duplicates, channel):
		return to, message.ReasonDuplicate, ""
	}
	return to, "", ""
}
