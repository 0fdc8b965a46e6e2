// Command release builds the archives of a release, and their checksums, from the commit that is checked out.
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const checksumsName = "SHA256SUMS"

func main() {
	list := flag.String("targets", strings.Join(allTargets, ","), "the systems to build for")
	folder := flag.String("out", "dist", "the folder for the archives")
	flag.Parse()
	targets, err := parseTargets(*list)
	if err == nil && flag.NArg() > 0 {
		err = fmt.Errorf("%q is not a flag; the version comes from the commit's tag", flag.Arg(0))
	}
	if err == nil {
		err = release(targets, *folder)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func release(targets []target, folder string) error {
	workspace, err := os.MkdirTemp("", "tidings-release")
	if err != nil {
		return err
	}
	defer os.RemoveAll(workspace)
	source, err := cloneHead(workspace)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	var checksums []byte
	for _, t := range targets {
		built, err := compile(source, workspace, t)
		if err != nil {
			return err
		}
		name, archive, err := pack(source, built, t)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, name), archive, 0o644); err != nil {
			return err
		}
		checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(folder, name))
	}
	return os.WriteFile(filepath.Join(folder, checksumsName), checksums, 0o644)
}
