package work

import (
	"context"
	"math/rand/v2"
	"time"
)

// Stage names the handler that a row waits for.
type Stage string

// The stages of a notification.
const (
	Schedule Stage = "schedule"
	Generate Stage = "generate"
	Deliver  Stage = "deliver"
	Digest   Stage = "digest"
)

// The stages of other work.
const (
	PlanCampaign     Stage = "plan-campaign"
	GenerateCampaign Stage = "generate-campaign"
	Import           Stage = "import"
	Event            Stage = "event"
	Remind           Stage = "remind"
	Workflow         Stage = "workflow"
	Replan           Stage = "replan"
	Recur            Stage = "recur"
	Report           Stage = "report"
	Poll             Stage = "poll"
	CheckWebhook     Stage = "check-webhook"
	SendWebhook      Stage = "send-webhook"
	HearReply        Stage = "hear-reply"
)

// Lane keeps large work out of the way of small, and pressing work out of the way of both. Its number is stored.
type Lane int

// The lanes.
const (
	Urgent Lane = iota - 2
	UrgentBulk
	Transactional
	Bulk
	Reminders
	Campaign
	Events
	Reports
	Upkeep
	Webhooks // in which a flow's unit is an endpoint
	// CampaignStart has first chunks, so that a small campaign does not queue behind its business unit's large one.
	CampaignStart
	// Masses has all but the first chunk of a very large notification, for the same reason.
	Masses
	// EventBatches has the rows that stand for up to a hundred events each.
	EventBatches
)

// Few is the most recipients that small work has.
const Few = 50

// LaneFor returns the lane of work for so many recipients.
func LaneFor(recipients int) Lane {
	if recipients > Few {
		return Bulk
	}
	return Transactional
}

// UrgentLaneFor is LaneFor for work that goes before all other.
func UrgentLaneFor(recipients int) Lane {
	if LaneFor(recipients) == Bulk {
		return UrgentBulk
	}
	return Urgent
}

// Flow is the work of one business unit in one lane. Flows take turns.
type Flow struct {
	Unit string
	Lane Lane
	// Line names the way out that the work waits for, such as a channel. Work that waits only for us has none.
	Line string `json:",omitempty"`
}

// Item is one row of the ready list.
type Item struct {
	Flow
	Key     string
	Stage   Stage
	Subject string // what the handler is to work on
	// Repeats counts the times in a row that the item failed or was parked.
	Repeats   int       `json:",omitempty"`
	Lease     string    `json:"-"`
	NotBefore time.Time `json:"-"`
	// WaitsFor names the condition whose end wakes the item early.
	WaitsFor string `json:"-"`
	// Carried is what the step before already had in memory. It is never stored, so a handler must manage without it.
	Carried any `json:"-"`
}

// Subjects returns what the items are about.
func Subjects(items []Item) []string {
	ids := make([]string, len(items))
	for i, item := range items {
		ids[i] = item.Subject
	}
	return ids
}

// Store keeps the ready list.
type Store interface {
	// Add ensures a row for each item. A key that has one is left alone.
	Add(ctx context.Context, items []Item) error
	// Survey returns the earliest time of every flow that has rows.
	Survey(ctx context.Context) (map[Flow]time.Time, error)
	// Lease takes up to wanted[flow] of the rows that are due at now, oldest first, and moves them to until.
	// If stages are given, it takes only rows of those.
	Lease(ctx context.Context, wanted map[Flow]int, lease string, now, until time.Time, stages ...Stage) ([]Item, error)
	// Renew moves to until the items that are still under their lease.
	Renew(ctx context.Context, items []Item, until time.Time) error
	// Leases returns the lease of each key whose lease has not run out at now.
	Leases(ctx context.Context, keys []string, now time.Time) (map[string]string, error)
	// Finish removes the done items and rewrites the postponed ones, each only under its own lease.
	Finish(ctx context.Context, done, postponed []Item) error
	// Wake makes due at now up to limit rows that wait for a condition.
	// With no condition it wakes all that a handler has parked.
	Wake(ctx context.Context, condition string, limit int, now time.Time) error
}

// Handler works on items of one stage, and reports each outcome as soon as it is known, from any
// goroutine, before it returns. An item with no outcome is tried again later. When ctx ends the
// handler takes on nothing new.
type Handler func(ctx context.Context, items []Item, report func(Item, Outcome)) error

// Outcome is what is to become of an item. The zero value means that it is done.
type Outcome struct {
	// Next is the stage that takes over.
	Next Stage
	// At is when to look at it again.
	At time.Time
	// WaitsFor parks it until the condition is woken, At comes, or a growing pause has passed.
	WaitsFor string
	// Patient leaves out the growing pause, for a condition that ends by itself at At, or early by WakePatient.
	Patient bool
}

// Backoff returns first doubled repeats times, at most limit, plus up to a quarter at random.
func Backoff(first time.Duration, repeats int, limit time.Duration) time.Duration {
	wait := first
	for ; repeats > 0 && wait < limit; repeats-- {
		wait *= 2
	}
	wait = min(wait, max(limit, first))
	return wait + rand.N(wait/4+1)
}

// Pause waits, and reports false if ctx ended first.
func Pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}
