package consent

import (
	"context"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/page"
	"github.com/tidings/tidings/internal/work/allowance"
)

// Store keeps suppressions, opt-outs and opt-ins. Addresses come to it folded.
// Each call that changes one also logs that, all or none, unless it is about a bounce.
type Store interface {
	LogStore
	RequestStore
	FormStore

	// Suppress adds those whose id is not taken. One that was lifted in some business units holds in them again.
	Suppress(ctx context.Context, all []Suppression) error
	// Lift removes some, and then adds those that are to stand instead.
	Lift(ctx context.Context, ids []string, proof Proof, instead ...Suppression) error
	// LiftIn adds a business unit to the LiftedIn of each.
	LiftIn(ctx context.Context, unit string, ids []string) error
	// Suppression returns nil when it is absent.
	Suppression(ctx context.Context, id string) (*Suppression, error)
	// SuppressionsOf returns those of every business unit.
	SuppressionsOf(ctx context.Context, addresses []string) ([]Suppression, error)
	// EachRefuser visits every suppressed address, and each id and address for which OptOuts has something in a
	// business unit. It reports false, and may have visited only some, if there are more than limit.
	EachRefuser(ctx context.Context, unit string, limit int, visit func(directory.Ref, string)) (isAll bool, err error)
	// Suppressions lists the newest first.
	Suppressions(ctx context.Context, f Filter, p page.Request) (page.Of[Suppression], error)

	// Choose applies the yeses and then the noes. A yes is stored as an opt-in, and removes every opt-out that Covers it.
	// A no is stored as an opt-out, and removes the opt-ins and requests that it would cover.
	// An imported yes is left out if any no stands against it.
	Choose(ctx context.Context, choices []Record) error
	// OptIns returns those of every business unit that name any of the recipients or addresses. One may come twice.
	OptIns(ctx context.Context, recipients []directory.Ref, addresses []string) ([]OptIn, error)
	// UpdateOptIns writes the times of those that are present, and logs those that this stops or brings back.
	UpdateOptIns(ctx context.Context, all []OptIn, proof Proof) error
	// Erase removes the opt-ins, requests and records of the recipients, and those at the addresses that name nobody.
	Erase(ctx context.Context, recipients []directory.Ref, addresses []string) error
	// OptOuts returns a business unit's that name any of the recipients or addresses. One may come twice.
	OptOuts(ctx context.Context, unit string, recipients []directory.Ref, addresses []string) ([]OptOut, error)
	// Refusals lists opt-outs, the newest first.
	Refusals(ctx context.Context, f RefusalFilter, p page.Request) (page.Of[Refusal], error)
}

// Service checks every read and write against the caller's reach.
type Service struct {
	Store   Store
	People  directory.Store
	Catalog *catalog.Catalog
	Links   *Links
	// Allowances count the requests, so that nobody can be flooded with them.
	Allowances allowance.Store
	// SendRequest sends the link of some requests that share it, once however often it is called.
	SendRequest func(ctx context.Context, requests []Request) error
	// Received returns the topics of what has lately been addressed to a person and could have been refused.
	Received func(context.Context, *Person) ([]Topic, error)
	// Unsubscribed is told of a message by whose link its reader has unsubscribed.
	Unsubscribed func(ctx context.Context, message string) error
}
