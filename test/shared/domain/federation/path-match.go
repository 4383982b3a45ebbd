// Prints the result of path.Match for each [pattern, name] on standard input: "yes", "no" or "malformed".
package main

import (
	"encoding/json"
	"log"
	"os"
	"path"
)

func main() {
	var cases [][2]string
	if err := json.NewDecoder(os.Stdin).Decode(&cases); err != nil {
		log.Fatal(err)
	}
	results := make([]string, len(cases))
	for i, testCase := range cases {
		matched, err := path.Match(testCase[0], testCase[1])
		results[i] = map[bool]string{true: "yes", false: "no"}[matched]
		if err != nil {
			results[i] = "malformed"
		}
	}
	json.NewEncoder(os.Stdout).Encode(results)
}
