package resident

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"syscall"
)

// ReleaseProgram is a courtesy, and does nothing where the system does not say what is mapped.
func ReleaseProgram() {
	mappings, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		return
	}
	for _, m := range untouchedParts(string(mappings), reflect.ValueOf(ReleaseProgram).Pointer()) {
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, m.start, m.end-m.start, syscall.MADV_DONTNEED)
	}
}

type mapping struct {
	start, end uintptr
	// file is its device and inode.
	file string
	// isAsInFile is false if it can be written or ever was, as by a loader or a debugger. Releasing would undo that.
	isAsInFile bool
}

// untouchedParts returns the read-only mappings of the file that an address is in.
func untouchedParts(smaps string, address uintptr) (parts []mapping) {
	var all []mapping
	for line := range strings.Lines(smaps) {
		var m mapping
		var access, offset, device, inode string
		if _, err := fmt.Sscanf(
			line,
			"%x-%x %s %s %s %s",
			&m.start,
			&m.end,
			&access,
			&offset,
			&device,
			&inode,
		); err == nil {
			m.file = device + " " + inode
			m.isAsInFile = inode != "0" && !strings.Contains(access, "w")
			all = append(all, m)
			continue
		}
		name, size, _ := strings.Cut(line, ":")
		if (name == "Anonymous" || name == "Swap") && strings.TrimSpace(size) != "0 kB" && all != nil {
			all[len(all)-1].isAsInFile = false
		}
	}
	program := ""
	for _, m := range all {
		if m.start <= address && address < m.end {
			program = m.file
		}
	}
	for _, m := range all {
		if m.file == program && m.isAsInFile {
			parts = append(parts, m)
		}
	}
	return parts
}
