package app

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/tidings/tidings/internal/lib/resident"
	"github.com/tidings/tidings/internal/work"
)

const (
	// Between two collections the heap grows to leastGoal, by headroom, or by half of what is in use, whichever is most.
	// Left alone, the runtime would collect a small heap many times a second, and let a large one double.
	leastGoal        = 40 << 20
	headroom         = 16 << 20
	leastGrowthShare = 50

	memoryWatchPeriod = 2 * time.Second
	// A period that allocates less than this is a quiet one, and a burst is many times as much.
	quietBytes, burstBytes = 512 << 10, 16 << 20
)

// manageMemory spends memory on speed while there is work, and gives it back once there is none.
func (a *App) manageMemory(ctx context.Context) {
	resident.ReleaseProgram() // starting has touched much of it that is never needed again
	if os.Getenv("GOGC") == "" {
		go keepHeadroom(ctx)
	}
	var atLastLook, atLastRelease uint64
	for work.Pause(ctx, memoryWatchPeriod) {
		now := runtimeBytes("/gc/heap/allocs:bytes")
		if now-atLastLook < quietBytes && now-atLastRelease > burstBytes {
			a.backends.DB.ReleaseMemory()
			debug.FreeOSMemory()
			atLastRelease = now
		}
		atLastLook = now
	}
}

// keepHeadroom sets the collector's pace after each collection.
func keepHeadroom(ctx context.Context) {
	const leastLive, tolerance = 4 << 20, 10
	collected := make(chan struct{}, 1)
	for current := 0; ; {
		// The runtime takes its percentage of all three.
		inUse := runtimeBytes("/gc/heap/live:bytes") + runtimeBytes("/gc/scan/stack:bytes") +
			runtimeBytes("/gc/scan/globals:bytes")
		growth := max(leastGoal, inUse+headroom) - inUse
		wanted := max(int(100*growth/max(inUse, leastLive)), leastGrowthShare)
		if max(wanted-current, current-wanted) > current/tolerance { // a change stops the world for a moment
			debug.SetGCPercent(wanted)
			current = wanted
		}
		runtime.AddCleanup(new(*int), func(struct{}) { collected <- struct{}{} }, struct{}{})
		select {
		case <-collected:
		case <-ctx.Done():
			return
		}
	}
}

func runtimeBytes(name string) uint64 {
	samples := []metrics.Sample{{Name: name}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()
}
