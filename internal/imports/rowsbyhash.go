package imports

import (
	"math/bits"
	"slices"

	"github.com/tidings/tidings/internal/lib/spreadsheet"
)

// rowsByHash keeps a row's number for each of a million people in 9 MB, where a map would take four times that.
// It goes by 55 bits of a hash: in one of 70,000 such imports, a note or a dry run's count takes two people for one.
// The zero value is empty.
type rowsByHash struct {
	// shards are chosen by the low bits of a hash. Each is sorted, and an entry has the row in place of those bits.
	shards [][]uint64
}

const rowShards = 4096

var rowMask = uint64(1)<<bits.Len(spreadsheet.MaxRows) - 1

func (r *rowsByHash) find(hash uint64) (shard *[]uint64, place int, isThere bool) {
	shard = &r.shards[hash%rowShards]
	place, _ = slices.BinarySearch(*shard, hash&^rowMask)
	return shard, place, place < len(*shard) && (*shard)[place]&^rowMask == hash&^rowMask
}

// get returns zero for one that is absent.
func (r *rowsByHash) get(hash uint64) int {
	if r.shards == nil {
		return 0
	}
	shard, place, isThere := r.find(hash)
	if !isThere {
		return 0
	}
	return int((*shard)[place] & rowMask)
}

func (r *rowsByHash) set(hash uint64, row int) {
	if r.shards == nil {
		r.shards = make([][]uint64, rowShards)
	}
	entry := hash&^rowMask | uint64(row)
	shard, place, isThere := r.find(hash)
	if isThere {
		(*shard)[place] = entry
		return
	}
	if len(*shard) == cap(*shard) {
		*shard = append(make([]uint64, 0, len(*shard)+len(*shard)/8+4), *shard...)
	}
	*shard = slices.Insert(*shard, place, entry)
}
