package notify

import (
	"hash/maphash"

	"github.com/tidings/tidings/internal/lib/compact"
)

// Destinations is a set of addresses in about ten bytes each, where a map would take a hundred.
// It keeps 64-bit hashes: in one of 37 million audiences of a million people, two would be taken for one.
type Destinations struct {
	seed   maphash.Seed
	hashes compact.Table
}

// NewDestinations returns an empty set.
func NewDestinations() *Destinations { return &Destinations{seed: maphash.MakeSeed()} }

// Add reports whether the address is new.
func (d *Destinations) Add(address string) bool {
	return d.hashes.Set(maphash.String(d.seed, address), 0)
}

// Has reports whether the address was added.
func (d *Destinations) Has(address string) bool { return d.hashes.Has(maphash.String(d.seed, address)) }
