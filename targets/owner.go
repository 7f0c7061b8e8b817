package targets

import (
	"fmt"
	"hash/crc32"
	"os"
	"strings"

	"github.com/shirou/gopsutil/v4/process"
)

// Owner names a run of Setpoint, so that what a killed run left can be told
// from what a live one is using. It is safe in a file name and in a label.
type Owner string

// Self is this process.
func Self() Owner { return ownerOf(os.Getpid()) }

// The program's name guards against a reused pid.
func ownerOf(pid int) Owner {
	var name string
	if p, err := process.NewProcess(int32(pid)); err == nil {
		name, _ = p.Name()
	}
	return Owner(fmt.Sprintf("%s%d_%x", thisMachine(), pid, crc32.ChecksumIEEE([]byte(name))))
}

// thisMachine tells apart hosts, and containers on one host, that share an engine.
func thisMachine() string {
	host, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return fmt.Sprintf("%x_", crc32.ChecksumIEEE([]byte(host+namespace)))
}

// Gone reports whether the run has ended for certain. Of a run on another
// machine nothing is certain.
func (o Owner) Gone() bool {
	rest, here := strings.CutPrefix(string(o), thisMachine())
	if !here {
		return false
	}
	var pid int
	if _, err := fmt.Sscanf(rest, "%d", &pid); err != nil {
		return false
	}
	return ownerOf(pid) != o
}
