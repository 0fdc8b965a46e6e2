// Package directory holds the business units, their sites, and the people who can be told things.
package directory

import (
	"context"

	"github.com/tidings/tidings/internal/page"
)

// Store keeps the directory. A look-up of one thing returns nil when it is absent.
type Store interface {
	PutUnit(ctx context.Context, u Unit) error
	Unit(ctx context.Context, id string) (*Unit, error)
	Units(ctx context.Context, p page.Request) (page.Of[Unit], error)

	PutSite(ctx context.Context, unit string, s Site) error
	DeleteSite(ctx context.Context, unit, id string) error
	Site(ctx context.Context, unit, id string) (*Site, error)
	Sites(ctx context.Context, unit string, p page.Request) (page.Of[Site], error)

	// ChangeRecipient stores what change makes of the present recipient, with no other change in between.
	// Nil means absent, both ways.
	ChangeRecipient(ctx context.Context, ref Ref, change func(present *Recipient) (*Recipient, error)) error
	// Recipients leaves out those that are absent.
	Recipients(ctx context.Context, refs []Ref) (map[Ref]*Recipient, error)
	// ActiveIn says, for each business unit of each recipient that exists, whether the recipient is active.
	ActiveIn(ctx context.Context, refs []Ref) (map[Membership]bool, error)
	ListRecipients(ctx context.Context, f Filter, p page.Request) (page.Of[*Recipient], error)
}

// Membership is a recipient's place in one business unit.
type Membership struct {
	Ref  Ref
	Unit string
}

// Directory checks every read and write against the caller's reach.
type Directory struct {
	store Store
}

// New returns the directory kept in store.
func New(store Store) *Directory { return &Directory{store: store} }
