package campaign

import (
	"hash/maphash"
	"slices"
)

// destinations is a set of addresses in about ten bytes each, where a map would take a hundred.
// It keeps 64-bit hashes: in one of 37 million campaigns to a million people, two would be taken for one.
type destinations struct {
	seed   maphash.Seed
	shards [4096][]uint64 // each sorted
}

func newDestinations() *destinations { return &destinations{seed: maphash.MakeSeed()} }

// add reports whether the address is new.
func (d *destinations) add(address string) bool {
	hash := maphash.String(d.seed, address)
	shard := &d.shards[hash%uint64(len(d.shards))]
	place, present := slices.BinarySearch(*shard, hash)
	if present {
		return false
	}
	if len(*shard) == cap(*shard) {
		*shard = append(make([]uint64, 0, len(*shard)+len(*shard)/8+4), *shard...)
	}
	*shard = slices.Insert(*shard, place, hash)
	return true
}
