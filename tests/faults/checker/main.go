// Usage: checker HISTORY
//
// Asks Porcupine whether a history of versioned registers is linearizable. The history has one
// JSON object for each call. Exits with 0 for yes, 1 for no, and 2 if it cannot tell. A register
// that fails is drawn in HISTORY.KEY.html.
package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/anishathalye/porcupine"
)

const (
	anyVersion    = -1
	timeoutPerKey = 2 * time.Minute
)

type register struct {
	Value   string
	Version int
}

type call struct {
	Client   int
	Key      int
	Began    int64
	Ended    int64
	Kind     string // "read" or "write".
	Expected int    // The version that a write expected, or anyVersion.
	Outcome  string // "ok", "conflict", "refused" or "unknown".
	register        // The value that was read or sent, and the version if the outcome is "ok".
}

func step(before register, c call) (legal bool, after register) {
	if c.Kind == "read" {
		return c.register == before, before
	}
	matches := c.Expected == anyVersion || c.Expected == before.Version
	after = before
	if matches {
		after = register{c.Value, before.Version + 1}
	}
	switch c.Outcome {
	case "ok":
		return matches && c.register == after, after
	case "conflict":
		return !matches, before
	case "refused":
		return true, before
	default:
		return c.Outcome == "unknown", after
	}
}

var model = porcupine.Model{
	Init: func() any { return register{} },
	Step: func(state, input, _ any) (bool, any) { return step(state.(register), input.(call)) },
	DescribeOperation: func(input, _ any) string {
		c := input.(call)
		return fmt.Sprintf("%s %q at %d: %s, version %d", c.Kind, c.Value, c.Expected, c.Outcome, c.Version)
	},
}

func operation(c call) porcupine.Operation {
	// A write with an unknown outcome never returns, so it may take effect at any later time. Taking
	// effect after every other call is the same as never taking effect.
	if c.Outcome == "unknown" {
		c.Ended = math.MaxInt64
	}
	return porcupine.Operation{ClientId: c.Client, Input: c, Call: c.Began, Return: c.Ended}
}

// readByKey splits the history by register. A history is linearizable if each register's is.
func readByKey(path string) map[int][]porcupine.Operation {
	file, err := os.Open(path)
	exitOnError(err)
	defer file.Close()
	decoder := json.NewDecoder(file)
	decoder.DisallowUnknownFields()
	byKey := map[int][]porcupine.Operation{}
	for decoder.More() {
		var c call
		exitOnError(decoder.Decode(&c))
		byKey[c.Key] = append(byKey[c.Key], operation(c))
	}
	return byKey
}

func exitOnError(err error) {
	if err != nil {
		fmt.Println(err)
		os.Exit(2)
	}
}

func main() {
	if len(os.Args) != 2 {
		exitOnError(fmt.Errorf("usage: %s HISTORY", os.Args[0]))
	}
	byKey, calls := readByKey(os.Args[1]), 0
	for key, operations := range byKey {
		calls += len(operations)
		switch porcupine.CheckOperationsTimeout(model, operations, timeoutPerKey) {
		case porcupine.Unknown:
			exitOnError(fmt.Errorf("register %d could not be checked within %v", key, timeoutPerKey))
		case porcupine.Illegal:
			drawing := fmt.Sprintf("%s.%d.html", os.Args[1], key)
			_, attempts := porcupine.CheckOperationsVerbose(model, operations, timeoutPerKey)
			exitOnError(porcupine.VisualizePath(model, attempts, drawing))
			fmt.Printf("register %d is not linearizable: see %s\n", key, drawing)
			os.Exit(1)
		}
	}
	fmt.Printf("%d calls on %d registers are linearizable\n", calls, len(byKey))
}
