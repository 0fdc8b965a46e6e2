package work

import (
	"strconv"
	"time"
)

// KeyInOrder returns a key that sorts by a time. Rows that are made together then lie together, so that a commit
// writes few pages, and those that fall due at one instant are leased in that order.
func KeyInOrder(at time.Time, id string) string {
	const base = 36
	return strconv.FormatInt(at.UnixMicro(), base) + "-" + id
}
