// Package compact keeps something about each of a million hashes in about nine bytes, where a map would take forty.
package compact

import (
	"math/bits"
	"slices"
)

const shards = 4096

// Table has a small number for each hash. It goes by the bits of the hash that the number leaves, and twelve more.
type Table struct {
	numberMask uint64
	// shards are chosen by the low bits of a hash. Each is sorted, and an entry has its number in place of the lowest.
	shards [][]uint64
}

// NewTable takes numbers up to a limit. The zero Table takes only zero, and so is a set.
func NewTable(limit uint) Table { return Table{numberMask: 1<<bits.Len(limit) - 1} }

func (t *Table) find(hash uint64) (shard *[]uint64, place int, isThere bool) {
	shard = &t.shards[hash%shards]
	place, _ = slices.BinarySearch(*shard, hash&^t.numberMask)
	return shard, place, place < len(*shard) && (*shard)[place]&^t.numberMask == hash&^t.numberMask
}

// Has reports whether the hash was set.
func (t *Table) Has(hash uint64) bool {
	if t.shards == nil {
		return false
	}
	_, _, isThere := t.find(hash)
	return isThere
}

// Get returns zero for a hash that is absent.
func (t *Table) Get(hash uint64) int {
	if t.shards == nil {
		return 0
	}
	shard, place, isThere := t.find(hash)
	if !isThere {
		return 0
	}
	return int((*shard)[place] & t.numberMask)
}

// Set reports whether the hash is new.
func (t *Table) Set(hash uint64, number int) bool {
	if t.shards == nil {
		t.shards = make([][]uint64, shards)
	}
	entry := hash&^t.numberMask | uint64(number)
	shard, place, isThere := t.find(hash)
	if isThere {
		(*shard)[place] = entry
		return false
	}
	if len(*shard) == cap(*shard) { // append would double it
		*shard = append(make([]uint64, 0, len(*shard)+len(*shard)/8+4), *shard...)
	}
	*shard = slices.Insert(*shard, place, entry)
	return true
}
