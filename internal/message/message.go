package message

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/ids"
	"github.com/tidings/tidings/internal/plan"
	"github.com/tidings/tidings/internal/provider"
)

// Status is where a message stands.
type Status string

// The statuses.
const (
	Created    Status = "created"
	Sending    Status = "sending"
	RetryReady Status = "retry_ready"
	Sent       Status = "sent_to_provider"
	Delivered  Status = "delivered"
	Opened     Status = "opened"
	Bounced    Status = "bounced"
	Failed     Status = "failed"
	Uncertain  Status = "uncertain"
	Skipped    Status = "skipped"
	Cancelled  Status = "cancelled"
)

// Pending reports whether the distributor still has something to do.
func (s Status) Pending() bool { return s == Sending || s.Claimable() }

// IsException reports whether a status is rare enough to be worth an index.
func (s Status) IsException() bool {
	return slices.Contains([]Status{RetryReady, Bounced, Failed, Uncertain, Skipped, Cancelled}, s)
}

// Claimable reports whether a sender may start an attempt.
func (s Status) Claimable() bool { return s == Created || s == RetryReady }

// Reasons why a message was skipped, waits or failed. A template's failures add their own.
const (
	ReasonNotFound           = "RECIPIENT_NOT_FOUND"
	ReasonInactive           = "RECIPIENT_INACTIVE"
	ReasonNoLinks            = "NO_LINKS"
	ReasonNoAddress          = "NO_ADDRESS"
	ReasonInvalidAddress     = "INVALID_ADDRESS"
	ReasonChannelUnavailable = "CHANNEL_UNAVAILABLE"
	ReasonNotEligible        = "NOT_ELIGIBLE"
	ReasonNoSubscription     = "NO_SUBSCRIPTION"
	ReasonImported           = "ALREADY_IMPORTED"
	ReasonDuplicate          = "DUPLICATE_DESTINATION"
	ReasonSuppressed         = "SUPPRESSED"
	ReasonOptedOut           = "OPTED_OUT"
	ReasonMuted              = "MUTED"
	ReasonNoConsent          = "NO_CONSENT"
	ReasonHeld               = "HELD"
	ReasonNoProvider         = "NO_PROVIDER"
	ReasonNoSender           = "NO_SENDER"
	ReasonProviderDown       = "PROVIDER_UNAVAILABLE"
	ReasonDeferred           = "DEFERRED"
	ReasonQueued             = "QUEUED"
	ReasonRefused            = "REFUSED"
	ReasonRejected           = "REJECTED"
	ReasonUndelivered        = "UNDELIVERED"
	ReasonHardBounce         = "HARD_BOUNCE"
	ReasonRetriesExhausted   = "RETRIES_EXHAUSTED"
	ReasonOutcomeUnknown     = "OUTCOME_UNKNOWN"
	ReasonContentMissing     = "CONTENT_MISSING"
	ReasonConflict           = "VERSION_CONFLICT"
	ReasonErased             = "ERASED"
	ReasonOperator           = "BY_OPERATOR"
	ReasonFailover           = "FAILING_OVER"
	ReasonRateLimited        = "RATE_LIMITED"
	ReasonOverBudget         = "SMS_BUDGET_SPENT"
	ReasonQuietHours         = "QUIET_HOURS"
	ReasonExpired            = "EXPIRED"
	ReasonThrottled          = "THROTTLED"
	ReasonAwaitsDigest       = "AWAITING_DIGEST"
	ReasonDigested           = "DIGESTED"
	ReasonAwaitsEscalation   = "AWAITING_ESCALATION"
	ReasonRead               = "ALREADY_READ"
)

// ReasonOf names stored content that cannot be used. For any other error, which may pass, it returns "".
func ReasonOf(err error) string {
	switch {
	case errors.Is(err, plan.ErrMissing):
		return ReasonContentMissing
	case errors.Is(err, plan.ErrAltered):
		return ReasonConflict
	}
	return ""
}

// Message is the record of one recipient on one channel.
type Message struct {
	ID string `json:"id"`
	Identity
	Address   string    `json:"address,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
	// Position is the recipient's place in the chunk, from which the content is made.
	Position    int  `json:"-"`
	InDirectory bool `json:"-"`
	Sensitive   bool `json:"sensitive,omitempty"`
	State
	// ETag is the store's mark of the state that was read.
	ETag string `json:"-"`
}

// Identity is the part of a message that a retry must reproduce exactly.
type Identity struct {
	BusinessUnit string `json:"businessUnit"`
	Origin
	Type      string           `json:"type,omitempty"`
	Recipient directory.Ref    `json:"recipient"`
	Source    plan.Source      `json:"source"`
	Channel   catalog.Channel  `json:"channel"`
	Platform  catalog.Platform `json:"platform,omitempty" enum:"web,fcm,apns" doc:"A push has one message for each platform on which its recipient has devices."`
	Template  string           `json:"template,omitempty" doc:"The text used and its version, such as invoice-issued@3."`
	Locale    string           `json:"locale,omitempty"`
}

// Way names the channel, with the platform if there is one. Ids are derived from it.
func (of *Identity) Way() string {
	if of.Platform == "" {
		return string(of.Channel)
	}
	return string(of.Channel) + " " + string(of.Platform)
}

// OnlyItsPlatform returns the Platforms of a target that is to get one message in the place of this one.
func (of *Identity) OnlyItsPlatform() []catalog.Platform {
	if of.Platform == "" {
		return nil
	}
	return []catalog.Platform{of.Platform}
}

// CampaignPrefix begins the id of every campaign, and of no notification.
const CampaignPrefix = "cmp_"

// Origin is what a message was made for: a notification or a campaign.
type Origin struct {
	Notification string `json:"notification,omitempty" format:"id"`
	Campaign     string `json:"campaign,omitempty" format:"id"`
}

// OriginOf reads the id of a message or a chunk.
func OriginOf(id string) Origin {
	owner, _, _ := strings.Cut(id, "-")
	if strings.HasPrefix(owner, CampaignPrefix) {
		return Origin{Campaign: owner}
	}
	return Origin{Notification: owner}
}

// State is the part of a message that changes.
type State struct {
	Status            Status    `json:"status"`
	Reason            string    `json:"reason,omitempty"`
	Detail            string    `json:"detail,omitempty"`
	Provider          string    `json:"provider,omitempty"`
	ProviderMessageID string    `json:"providerMessageId,omitempty"`
	PossibleDuplicate bool      `json:"possibleDuplicate"`
	UpdatedAt         time.Time `json:"updatedAt"`
	DueAt             time.Time `json:"dueAt,omitzero" doc:"When it is next tried; while sending, when it is checked."`
	// Attempts ends with the present claim while the message is sending.
	Attempts []Attempt `json:"-"`
	// Unknowns counts the attempts that may or may not have gone.
	Unknowns int `json:"-"`
	// Deferrals counts the provider's refusals for now, the first of which came at DeferredAt.
	Deferrals  int       `json:"-"`
	DeferredAt time.Time `json:"-"`
}

// IsBackingOff reports whether a provider's refusal still stands. Any other wait is for the gates to judge.
func (s *State) IsBackingOff(now time.Time) bool {
	return (s.Reason == ReasonDeferred || s.Reason == ReasonRefused) && s.DueAt.After(now)
}

// Attempt is one claim and what came of it.
type Attempt struct {
	Claim     string           `json:"claim"`
	Provider  string           `json:"provider"`
	From      string           `json:"from,omitempty"`
	ReplyTo   string           `json:"replyTo,omitempty" doc:"The business unit's address for replies, where the text gave none."`
	StartedAt time.Time        `json:"startedAt"`
	EndedAt   time.Time        `json:"endedAt,omitzero"`
	Outcome   provider.Outcome `json:"outcome,omitempty" enum:"accepted,deferred,rejected,unavailable,unknown"`
	Detail    string           `json:"detail,omitempty"`
	WaitedFor string           `json:"waitedFor,omitempty" doc:"The reason for which the message last waited before it, such as QUIET_HOURS."`
	// Segments is our count of an SMS, for a ledger row that a receipt makes.
	Segments int    `json:"segments,omitempty"`
	Digest   string `json:"digest,omitempty" doc:"A checksum of the content that was offered. A sensitive type has none."`

	ProviderMessageID string            `json:"providerMessageId,omitempty"`
	Progress          provider.Progress `json:"progress,omitempty" enum:"accepted,undelivered,delivered,opened,bounced" doc:"The furthest that its receipts report."`
	ProgressDetail    string            `json:"-"`

	// Tie is that of its provider's account. Released says that an operator has let the message go by another.
	Tie      string `json:"-"`
	Released bool   `json:"-"`
}

// SourceHashLength is how much of a message's id, after its chunk, stands for its source.
const SourceHashLength = 12

// IDOf derives a message's id. It reads chunk, then the source's partition, then the row, so that
// a store can keep a chunk's messages together, or find one in its partition, from the id alone.
func IDOf(chunk string, of Identity) string {
	const rowLength = 16
	source := of.Source.String()
	row := ids.Derive(of.Notification, of.Recipient.String(), source, of.Way())
	return chunk + "-" + ids.Derive(of.BusinessUnit, source)[:SourceHashLength] + row[:rowLength]
}

// CampaignMessageID derives the id of a campaign's message, whose partition is its chunk.
func CampaignMessageID(chunk string, of Identity, destination string) string {
	return chunk + "-" + ids.Derive(of.Campaign, of.Recipient.String(), strings.ToLower(destination), string(of.Channel))
}

// Chunk returns the id of the chunk that the message was made from.
func (m *Message) Chunk() string { return m.ID[:strings.LastIndexByte(m.ID, '-')] }

// Room returns the room that it is posted to, or "" for a message to a person.
func (m *Message) Room() string {
	if m.Channel.IsRoom() {
		return m.Address
	}
	return ""
}

// Line names the way out that it waits for: its channel, with its room or platform if it has one.
func (m *Message) Line() string {
	if room := m.Room(); room != "" {
		return string(m.Channel) + " " + room
	}
	return m.Way()
}

// ParseLine returns what decides the provider of a line.
func ParseLine(line string) (catalog.Channel, catalog.Platform) {
	name, rest, _ := strings.Cut(line, " ")
	channel := catalog.Channel(name)
	if channel.IsRoom() {
		return channel, ""
	}
	return channel, catalog.Platform(rest)
}

// StandsIn reports whether a row in a line has to see to the message. A row in no line sees to all of its chunk.
func (m *Message) StandsIn(line string) bool { return line == "" || line == m.Line() }

// Fresh is the messages of a chunk that have just been inserted, so that their state is known, and what they are made from.
// The step that made them carries it to the distributor.
type Fresh struct {
	Composer *plan.Composer
	Messages []*Message
}
