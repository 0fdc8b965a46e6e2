package notify

import (
	"slices"

	"github.com/tidings/tidings/internal/address"
	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/content"
	"github.com/tidings/tidings/internal/delivery"
	"github.com/tidings/tidings/internal/problem"
)

// MessagesOf reads nothing but the chunk and the versions that it pins, so every retry gives the same messages.
func MessagesOf(c *content.Composer) []*delivery.Message {
	channels, chunk, now := c.Channels(), c.ID(), delivery.Now()
	origin := delivery.OriginOf(chunk)
	messages := make([]*delivery.Message, 0, len(c.Targets)*len(channels))
	for position := range c.Targets {
		target := &c.Targets[position]
		if target.Erased {
			continue
		}
		for _, channel := range channels {
			choice := c.Choose(position, channel)
			m := &delivery.Message{
				Identity: delivery.Identity{
					BusinessUnit: c.Plan.Unit.ID, Origin: origin, Type: c.Plan.Templates.Type,
					Recipient: target.Recipient, Source: c.SourceOf(target), Channel: channel,
					Template: choice.Template, Locale: choice.Locale,
				},
				CreatedAt: now, Position: position, InDirectory: target.InDirectory, Sensitive: c.Plan.Sensitive,
				State: delivery.State{Status: delivery.Created, UpdatedAt: now},
			}
			if m.Address, m.Reason, m.Detail = Destination(target, channel, &c.Plan); m.Reason != "" {
				m.Status = delivery.Skipped
			}
			if origin.Campaign != "" {
				m.ID = delivery.CampaignMessageID(chunk, m.Identity, m.Address)
			} else {
				m.ID = delivery.MessageID(chunk, m.Identity)
			}
			messages = append(messages, m)
		}
	}
	return messages
}

// Destination returns where a target is reached on a channel, or why it is not.
func Destination(t *content.Target, channel catalog.Channel, plan *content.Plan) (to, reason, detail string) {
	var err error
	switch {
	case t.Skip != "":
		return "", t.Skip, ""
	case channel == catalog.InApp && plan.Sensitive:
		return "", delivery.ReasonChannelUnavailable, "an inbox would keep what a sensitive type must erase"
	case channel == catalog.InApp:
		if to = t.Owner.Inbox(); to == "" {
			return "", delivery.ReasonNotEligible, t.NoOwner
		}
	case channel == catalog.Email && t.Email != "":
		to = t.Email
		_, err = address.Email(to)
	case channel == catalog.SMS && t.Phone != "":
		to = t.Phone
		_, err = address.Phone(to, plan.Unit.Region)
	default:
		return "", delivery.ReasonNoAddress, ""
	}
	switch {
	case err != nil:
		return problem.Excerpt(to, 254), delivery.ReasonInvalidAddress, "the address " + err.Error()
	case slices.Contains(t.Duplicates, channel):
		return to, delivery.ReasonDuplicate, ""
	}
	return to, "", ""
}
