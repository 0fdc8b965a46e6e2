// Command tidings is the notification server and its command-line client.
package main

import (
	"os"

	"github.com/tidings/tidings/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:]))
}
