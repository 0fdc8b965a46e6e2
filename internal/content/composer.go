package content

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/render"
)

// Composer renders the messages of one chunk. It is safe for concurrent use.
type Composer struct {
	*Chunk
	Kit  *catalog.Kit
	data func() map[string]any
}

// Composer loads the templates that a chunk pins. It returns ErrMissing or ErrAltered for a campaign's payload.
func (s *Store) Composer(ctx context.Context, types *catalog.Catalog, c *Chunk) (*Composer, error) {
	composer := &Composer{Chunk: c, data: sync.OnceValue(func() map[string]any { return render.Object(c.Plan.Data) })}
	var texts []byte
	var err error
	if c.Plan.Campaign == "" {
		composer.Kit, err = types.Kit(ctx, c.Plan.Unit.ID, c.Plan.Templates)
	} else if texts, err = s.Payload(ctx, c.Plan.Campaign, c.Plan.Payload); err == nil {
		composer.Kit, err = types.LooseKit(ctx, c.Plan.Unit.ID, "campaign@"+c.Plan.Payload[:12], texts, c.Plan.Templates)
	}
	if err != nil {
		return nil, err
	}
	return composer, nil
}

// Choose returns the text that the target at a position gets.
func (c *Composer) Choose(position int, channel catalog.Channel) *catalog.Choice {
	return c.Kit.Choose(channel, c.Targets[position].Locale, c.Plan.Unit.Locale)
}

// Render makes the content of one message. Its error is a *render.Failure.
func (c *Composer) Render(position int, channel catalog.Channel) (render.Output, error) {
	target, choice := &c.Targets[position], c.Choose(position, channel)
	data := c.data()
	if len(target.Data) > 0 {
		data = maps.Clone(data)
		maps.Copy(data, render.Object(target.Data))
	}
	return choice.Render(&render.Scope{
		Lookup: func(name string) any { return c.lookup(target, data, name) },
		Now:    c.Plan.FrozenAt,
		Zone:   directory.Zone(cmp.Or(target.TimeZone, c.Plan.Unit.TimeZone)),
		Locale: choice.Locale,
	})
}

// Attachments lists the files of one message. Only email has any.
func (c *Composer) Attachments(position int, channel catalog.Channel) []Attachment {
	if channel != catalog.Email {
		return nil
	}
	return slices.Concat(c.Plan.Attachments, c.Targets[position].Attachments)
}

func (c *Composer) lookup(t *Target, data map[string]any, name string) any {
	switch unit, site := &c.Plan.Unit, &c.Plan.Site; name {
	case "recipient":
		recipient := object("kind", string(t.Recipient.Kind), "id", t.Recipient.ID, "name", t.Name,
			"email", t.Email, "phone", t.Phone, "locale", t.Locale, "timeZone", t.TimeZone)
		recipient["attributes"] = render.Object(t.Attributes)
		return recipient
	case "businessUnit":
		return object("id", unit.ID, "name", unit.Name, "contactEmail", unit.ContactEmail, "timeZone", unit.TimeZone, "locale", unit.Locale)
	case "site":
		if site.ID == "" {
			return nil
		}
		return object("id", site.ID, "name", site.Name, "contactEmail", site.ContactEmail)
	case "source":
		return object("type", t.Source.Type, "id", t.Source.ID)
	case "data":
		return data
	case "entity", "reminder", "unsubscribeUrl":
		return nil // reserved: the data cannot stand in for them
	}
	return data[name]
}

// object leaves out what is empty, so that it counts as missing and is never sent as a blank.
func object(namesAndValues ...string) map[string]any {
	fields := make(map[string]any, len(namesAndValues)/2)
	for pair := range slices.Chunk(namesAndValues, 2) {
		if pair[1] != "" {
			fields[pair[0]] = pair[1]
		}
	}
	return fields
}
