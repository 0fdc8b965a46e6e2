package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/mail"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/consent"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/address"
	"github.com/tidings/tidings/internal/lib/input"
	"github.com/tidings/tidings/internal/render"
	"github.com/tidings/tidings/internal/sms"
	"github.com/tidings/tidings/internal/tracklink"
)

// Composer renders the messages of one chunk. It is safe for concurrent use.
type Composer struct {
	*Chunk
	Kit *catalog.Kit
	// Carries is Store.Carries.
	Carries func(address string) bool
	// Refusers is set by a rehearsal of many, which has just read them. It spares the others a look-up.
	Refusers *consent.Refusers

	shared       func() map[string]any
	links        *consent.Links
	trackedLinks *tracklink.Links
	replyAddress func(message string, madeAt time.Time) string
	// winner and shown count variants from one. Shown, if set, stands in for everyone's own.
	winner, shown int
}

// Rendered is the content of one message.
type Rendered struct {
	render.Output
	UnsubscribeURL string    `json:"unsubscribeUrl,omitempty" doc:"Absent for a required type, and for a post in a room."`
	MuteURL        string    `json:"muteUrl,omitempty" doc:"Absent for a required type, and for someone addressed by name."`
	SMS            *sms.Size `json:"sms,omitempty"`

	ReplyTo string            `json:"replyTo,omitempty" doc:"Where replies to an email go, unless to its sender."`
	Headers map[string]string `json:"headers,omitempty" doc:"The headers that an email's text adds."`
	// OwnReplyTo is ReplyTo where the text gives it, and not the business unit.
	OwnReplyTo mail.Address `json:"-"`
}

// Composer loads the templates that a chunk pins. It returns ErrMissing or ErrAltered for a campaign's payload.
func (s *Store) Composer(ctx context.Context, types *catalog.Catalog, c *Chunk) (*Composer, error) {
	composer := s.ComposerWith(nil, c)
	var err error
	composer.Kit, err = s.kitOf(ctx, types, &c.Plan)
	if err == nil && len(composer.Kit.Variants) > 0 {
		composer.winner, err = s.WinnerOf(ctx, c.Plan.Campaign)
	}
	if err != nil {
		return nil, err
	}
	return composer, nil
}

func (s *Store) kitOf(ctx context.Context, types *catalog.Catalog, p *Plan) (*catalog.Kit, error) {
	switch {
	case p.Answer != nil:
		return types.AnswerKit(ctx, p.Answer)
	case p.Mail != nil:
		return types.SubmittedKit(ctx, p.Mail.Category)
	case p.Campaign == "":
		return types.Kit(ctx, p.Unit.ID, p.Templates)
	}
	texts, err := s.Payload(ctx, p.Campaign, p.Payload)
	if err != nil {
		return nil, err
	}
	return types.LooseKit(ctx, p.Unit.ID, "campaign@"+p.Payload[:12], texts, p.Templates)
}

// ComposerWith renders a chunk with texts that are at hand.
func (s *Store) ComposerWith(kit *catalog.Kit, c *Chunk) *Composer {
	return &Composer{
		Chunk:        c,
		Kit:          kit,
		Carries:      s.Carries,
		links:        s.links,
		trackedLinks: s.TrackedLinks,
		replyAddress: s.ReplyAddress,
		shared:       sync.OnceValue(c.Plan.sharedValues),
	}
}

// Choose returns the text that the target at a position gets.
func (c *Composer) Choose(position int, channel catalog.Channel) *catalog.Choice {
	return c.kitOf(position).Choose(channel, c.Targets[position].Locale, c.Plan.Unit.Locale)
}

// Render makes the content of a message that is only looked at, and so reports nothing. Its error is a *render.Failure.
func (c *Composer) Render(position int, channel catalog.Channel) (Rendered, error) {
	return c.RenderFor(position, channel, Sending{})
}

// RenderFor is Render for a message that is sent.
func (c *Composer) RenderFor(position int, channel catalog.Channel, sending Sending) (Rendered, error) {
	target, choice := &c.Targets[position], c.Choose(position, channel)
	var out Rendered
	if !c.Kit.Type.Required && !channel.IsRoom() {
		out.UnsubscribeURL = c.links.URLIn(c.namedInLink(channel, sending), consent.OptOut{
			BusinessUnit: c.Plan.Unit.ID, Recipient: target.Recipient, Address: target.Address(channel),
			Topic: consent.Topic{Category: c.Kit.Type.Category, Channel: channel},
		}, c.Plan.FrozenAt)
	}
	if c.Plan.Mail != nil {
		return c.Plan.Mail.rendered(out.UnsubscribeURL), nil
	}
	out.MuteURL = c.muteURL(target)
	scope := c.scopeFor(target, choice, out.UnsubscribeURL)
	scope.Tracking = c.trackingFor(target, channel, sending)
	scope.Watch = sending.watch
	var err error
	out.Output, err = choice.Render(scope)
	if err == nil && channel.Uses(catalog.EmailAddress) {
		err = c.addHeading(&out, choice, scope, sending)
	}
	if err != nil || !channel.HasSegments() {
		return out, err
	}
	if length := utf8.RuneCountInString(out.Text); length > sms.MaxCharacters {
		return out, &render.Failure{
			Kind:    render.OverLimit,
			Message: fmt.Sprintf("the SMS has %d characters, and the most is %d", length, sms.MaxCharacters),
		}
	}
	out.SMS = new(sms.Measure(out.Text))
	return out, nil
}

func (c *Composer) scopeFor(target *Target, choice *catalog.Choice, unsubscribeURL string) *render.Scope {
	return &render.Scope{
		Lookup: c.lookupFor(target, unsubscribeURL),
		Now:    c.Plan.FrozenAt,
		Zone:   c.ZoneOf(target),
		Locale: choice.Regional,
		Layout: c.layoutLookup(choice),
	}
}

// addHeading falls back on the business unit as it was frozen. Delivery asks it again, and the attempt has its answer.
func (c *Composer) addHeading(out *Rendered, choice *catalog.Choice, scope *render.Scope, sending Sending) error {
	if choice.Heading != nil {
		if scope.Watch != nil {
			scope.Watch.Inspects = true
		}
		heading, err := choice.Heading(scope)
		if err != nil {
			return err
		}
		out.OwnReplyTo = heading.ReplyTo
		out.Headers = heading.Headers
	}
	if c.replyAddress != nil && c.Kit.TakesEmailReplies() {
		out.OwnReplyTo = mail.Address{
			Name:    c.Plan.Unit.SenderName(),
			Address: c.replyAddress(sending.Message, c.Plan.FrozenAt),
		}
	}
	out.ReplyTo = address.Written(out.OwnReplyTo)
	if out.ReplyTo == "" && !c.Kit.Type.Sensitive {
		out.ReplyTo = c.Plan.Unit.ReplyAddress(c.Plan.Unit.From == "")
	}
	return nil
}

// ZoneOf returns a target's time zone, or else its business unit's.
func (c *Composer) ZoneOf(t *Target) *time.Location {
	return directory.Zone(cmp.Or(t.TimeZone, c.Plan.Unit.TimeZone))
}

// Key renders the key of the type's digest or throttle for one target. Its error is a *render.Failure.
func (c *Composer) Key(t *Target, field, source string) (string, error) {
	if source == "" {
		return "", nil
	}
	return c.Kit.Key(field, source, &render.Scope{Lookup: c.lookupFor(t, ""), Now: c.Plan.FrozenAt, Zone: c.ZoneOf(t)})
}

// lookupFor returns the names that one target's templates see.
func (c *Composer) lookupFor(target *Target, unsubscribeURL string) func(name string) any {
	shared := c.shared()
	data := shared["data"].(map[string]any)
	if len(target.Data) > 0 {
		data = maps.Clone(data)
		maps.Copy(data, render.Object(target.Data))
	}
	var recipient, digest map[string]any
	return func(name string) any {
		switch name {
		case "recipient":
			if recipient == nil {
				recipient = recipientOf(target, c.Plan.Forms)
			}
			return recipient
		case "source":
			source := c.SourceOf(target)
			return object("type", source.Type, "id", source.ID)
		case "digest":
			if c.Kit.Type.Digest == nil {
				break
			}
			if digest == nil {
				digest = c.digestValue(target)
			}
			return digest
		case "data":
			return data
		case "entity":
			if target.Entity != nil {
				return render.Object(target.Entity)
			}
		case "muteUrl":
			if link := c.muteURL(target); link != "" {
				return link
			}
		case "unsubscribeUrl":
			if unsubscribeURL != "" {
				return unsubscribeURL
			}
		}
		if value, reserved := shared[name]; reserved {
			return value
		}
		return data[name]
	}
}

// Attachments lists the files of one message.
func (c *Composer) Attachments(position int, channel catalog.Channel) []Attachment {
	if !channel.Describe().HasAttachments {
		return nil
	}
	return slices.Concat(c.Plan.Attachments, c.Targets[position].Attachments)
}

// sharedValues returns what templates see alike for every target. The data cannot stand in for any of these names.
func (p *Plan) sharedValues() map[string]any {
	site := &p.Site
	values := map[string]any{
		"data":           render.Object(p.Data),
		"businessUnit":   p.unitValue(),
		"site":           nil,
		"entity":         nil,
		"reminder":       nil,
		"unsubscribeUrl": nil,
	}
	if p.Entity != nil {
		values["entity"] = render.Object(p.Entity)
	}
	if p.Reminder != nil {
		values["reminder"] = render.Object(p.Reminder)
	}
	if site.ID != "" {
		values["site"] = object("id", site.ID, "name", site.Name, "contactEmail", site.ContactEmail)
	}
	return values
}

// fields has the names and values of what templates see of a recipient, beside the attributes.
func (t *Target) fields() [14]string {
	return [...]string{
		"kind", string(t.Recipient.Kind), "id", t.Recipient.ID, "name", t.Name,
		"email", t.Email, "phone", t.Phone, "locale", t.Locale, "timeZone", t.TimeZone,
	}
}

func recipientOf(t *Target, forms directory.Forms) map[string]any {
	fields := t.fields()
	recipient := object(fields[:]...)
	var attributes input.Object
	if t.Attributes != nil {
		_ = attributes.UnmarshalJSON(t.Attributes) // the chunk was read as JSON
	}
	values := render.Object(attributes)
	for name, value := range attributes {
		if text, isText := value.(string); isText {
			values[name] = render.Written(text, forms.Of(name))
		}
	}
	recipient["attributes"] = values
	return recipient
}

// object leaves out what is empty, so that it counts as missing and is never sent as a blank.
func object(namesAndValues ...string) map[string]any {
	fields := make(map[string]any, len(namesAndValues)/2)
	for i := 0; i < len(namesAndValues); i += 2 {
		if value := namesAndValues[i+1]; value != "" {
			fields[namesAndValues[i]] = value
		}
	}
	return fields
}
