package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

//go:embed launcher.cjs
var launcher []byte

// manifest is a package.json. It has no scripts: npm picks the program by os and
// cpu, so an install runs no code.
type manifest struct {
	Name        string            `json:"name"`
	Version     string            `json:"version"`
	Description string            `json:"description"`
	Bin         map[string]string `json:"bin,omitempty"`
	Optional    map[string]string `json:"optionalDependencies,omitempty"`
	OS          []string          `json:"os,omitempty"`
	CPU         []string          `json:"cpu,omitempty"`
	// Unplugged asks Yarn not to keep the package in a zip, where the program cannot run.
	Unplugged bool `json:"preferUnplugged,omitempty"`
}

// npmName is the name that launcher.cjs looks for.
func (p platform) npmName() string {
	return "@sursa-sim/" + p.os + "-" + p.cpu
}

func writeLauncherPackage(folder, version string, built []platform) error {
	m := manifest{
		Name: "sursa-sim", Version: version, Description: summary,
		Bin:      map[string]string{"sursa-sim": "bin/launcher.cjs"},
		Optional: map[string]string{},
	}
	for _, p := range built {
		m.Optional[p.npmName()] = version
	}
	return writeNPMPackage(folder, m, file{"launcher.cjs", 0o755, launcher})
}

func writePlatformPackage(folder, version string, p platform, program file) error {
	m := manifest{
		Name: p.npmName(), Version: version, Description: "The program that the package sursa-sim runs on this platform",
		OS: []string{p.os}, CPU: []string{p.cpu}, Unplugged: true,
	}
	return writeNPMPackage(folder, m, program)
}

// writeNPMPackage lays the package out, and names its file, as npm pack does.
func writeNPMPackage(folder string, m manifest, command file) error {
	packageJSON, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	command.name = "package/bin/" + command.name
	packed, err := tarball(file{"package/package.json", 0o644, packageJSON}, command)
	if err != nil {
		return err
	}
	name := strings.NewReplacer("@", "", "/", "-").Replace(m.Name)
	return os.WriteFile(filepath.Join(folder, name+"-"+m.Version+".tgz"), packed, 0o666)
}

func tarball(files ...file) ([]byte, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	for _, f := range files {
		header := tar.Header{Name: f.name, Mode: int64(f.mode), Size: int64(len(f.content)), ModTime: modified}
		if err := archive.WriteHeader(&header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), compressor.Close())
	return packed.Bytes(), err
}
