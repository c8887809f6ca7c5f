// Command oracle records what Go's text/template and Sprig make of the templates in cases/.
//
// Each line of a case file is a template, in which ␤ stands for a line break. Lines that start
// with # are comments. The program rewrites each file with the answer under each template.
// Run it in this folder: go run . cases/*.txt
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
	"gopkg.in/yaml.v3"
)

const answerMark = "    => "

func main() {
	time.Local = time.UTC
	data, err := os.ReadFile("data.json")
	if err != nil {
		log.Fatal(err)
	}
	for _, path := range os.Args[1:] {
		if err := record(path, data); err != nil {
			log.Fatal(err)
		}
	}
}

func record(path string, data []byte) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var out strings.Builder
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSuffix(line, "\n")
		if strings.HasPrefix(line, answerMark) {
			continue
		}
		fmt.Fprintln(&out, line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		// Decoded for each case, as a template may change it.
		var dot any
		if err := json.Unmarshal(data, &dot); err != nil {
			return err
		}
		fmt.Fprintln(&out, answerMark+answer(strings.ReplaceAll(line, "␤", "\n"), withIntegers(dot)))
	}
	return os.WriteFile(path, []byte(out.String()), 0o644)
}

func answer(text string, dot any) string {
	parsed, err := template.New("manifests").Funcs(functions()).Parse(text)
	if err != nil {
		return "does not parse"
	}
	var out strings.Builder
	if err := parsed.Execute(&out, dot); err != nil {
		return "fails"
	}
	return strconv.Quote(out.String())
}

func functions() template.FuncMap {
	all := sprig.TxtFuncMap()
	delete(all, "env")
	delete(all, "expandenv")
	all["toYaml"] = func(value any) (string, error) {
		text, err := yaml.Marshal(value)
		return string(text), err
	}
	all["fromYaml"] = func(text string) (value any, err error) {
		err = yaml.Unmarshal([]byte(text), &value)
		return value, err
	}
	return all
}

// withIntegers makes whole numbers int64, as they are in a function's request.
func withIntegers(value any) any {
	switch value := value.(type) {
	case float64:
		if value == math.Trunc(value) && math.Abs(value) < math.MaxInt64 {
			return int64(value)
		}
	case []any:
		for index, item := range value {
			value[index] = withIntegers(item)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = withIntegers(item)
		}
	}
	return value
}
