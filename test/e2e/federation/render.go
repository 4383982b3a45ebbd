// Renders webhook templates over the data that External Secrets Operator gives them: maps of strings, in which the
// remote reference is query-escaped for the URL alone. It has the two Sprig functions that the templates use.
package main

import (
	"encoding/json"
	"log"
	"net/url"
	"os"
	"strings"
	"text/template"
)

type request struct {
	URL     string            `json:"url"`
	Body    string            `json:"body"`
	Headers map[string]string `json:"headers"`
}

func exitOnError[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	var input struct {
		Webhook request
		Secrets map[string]map[string]string
		Refs    []map[string]string
	}
	exitOnError(0, json.NewDecoder(os.Stdin).Decode(&input))
	functions := template.FuncMap{
		"trim":   strings.TrimSpace,
		"toJson": func(value any) string { return string(exitOnError(json.Marshal(value))) },
	}
	renderTemplate := func(text string, ref map[string]string) string {
		input.Secrets["remoteRef"] = ref
		var output strings.Builder
		exitOnError(0, exitOnError(template.New("").Funcs(functions).Parse(text)).Execute(&output, input.Secrets))
		return output.String()
	}

	var requests []request
	for _, ref := range input.Refs {
		escaped := map[string]string{}
		for name, value := range ref {
			escaped[name] = url.QueryEscape(value)
		}
		headers := map[string]string{}
		for name, text := range input.Webhook.Headers {
			headers[name] = renderTemplate(text, ref)
		}
		address := exitOnError(url.Parse(renderTemplate(input.Webhook.URL, escaped))).String()
		requests = append(requests, request{address, renderTemplate(input.Webhook.Body, ref), headers})
	}
	exitOnError(0, json.NewEncoder(os.Stdout).Encode(requests))
}
