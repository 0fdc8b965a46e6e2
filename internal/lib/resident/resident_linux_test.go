package resident

import "testing"

func TestOnlyWhatIsAsInTheProgramsFileIsReleased(t *testing.T) {
	const smaps = `1000-2000 r-xp 00000000 fe:00 7   /bin/tidings
Anonymous:             0 kB
Swap:                  0 kB
2000-3000 r--p 00001000 fe:00 7   /bin/tidings
Anonymous:             0 kB
3000-4000 r--p 00002000 fe:00 7   /bin/tidings
Anonymous:             4 kB
4000-5000 r--p 00003000 fe:00 7   /bin/tidings
Anonymous:             0 kB
Swap:                  4 kB
5000-6000 rw-p 00004000 fe:00 7   /bin/tidings
6000-7000 r--p 00000000 00:00 0
7000-8000 r--s 00000000 fe:00 8   /data/tidings.db-shm
`
	parts := untouchedParts(smaps, 0x1800)
	if len(parts) != 2 || parts[0].start != 0x1000 || parts[1].end != 0x3000 {
		t.Errorf("it would release %+v", parts)
	}
}
