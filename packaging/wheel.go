package main

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
)

// writeWheel packs the program as a script, which pip copies to the folder of
// commands. No Python stands between the user and the program.
func writeWheel(folder, version string, p platform, program file) error {
	name := "sursa_sim-" + version
	info := name + ".dist-info/"
	metadata := "Metadata-Version: 2.1\nName: sursa-sim\nVersion: " + version + "\nSummary: " + summary + "\n"
	wheel := []byte("Wheel-Version: 1.0\nGenerator: sursa-sim\nRoot-Is-Purelib: false\n")
	for _, tag := range p.wheelTags {
		wheel = fmt.Appendf(wheel, "Tag: py3-none-%s\n", tag)
	}
	program.name = name + ".data/scripts/" + program.name
	files := []file{program, {info + "METADATA", 0o644, []byte(metadata)}, {info + "WHEEL", 0o644, wheel}}
	packed, err := zipped(append(files, record(info+"RECORD", files)))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, name+"-py3-none-"+strings.Join(p.wheelTags, ".")+".whl"), packed, 0o666)
}

// record lists the files with their hashes and sizes, and itself without.
func record(name string, files []file) file {
	var rows []byte
	for _, f := range files {
		sum := sha256.Sum256(f.content)
		rows = fmt.Appendf(rows, "%s,sha256=%s,%d\n", f.name, base64.RawURLEncoding.EncodeToString(sum[:]), len(f.content))
	}
	return file{name, 0o644, fmt.Appendf(rows, "%s,,\n", name)}
}

func zipped(files []file) ([]byte, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, f := range files {
		if err := addToZip(archive, f); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return packed.Bytes(), err
}

// addToZip compresses the file first. Otherwise archive/zip puts the sizes in a
// data descriptor after it, and PyPI refuses a wheel that has one.
func addToZip(archive *zip.Writer, f file) error {
	var compressed bytes.Buffer
	compressor, err := flate.NewWriter(&compressed, flate.DefaultCompression)
	if err != nil {
		return err
	}
	if _, err := compressor.Write(f.content); err != nil {
		return err
	}
	if err := compressor.Close(); err != nil {
		return err
	}
	const deflateVersion = 20
	header := zip.FileHeader{
		Name: f.name, Method: zip.Deflate, ReaderVersion: deflateVersion, CRC32: crc32.ChecksumIEEE(f.content),
		CompressedSize64: uint64(compressed.Len()), UncompressedSize64: uint64(len(f.content)),
	}
	header.SetMode(f.mode)
	header.SetModTime(modified) //nolint:staticcheck // CreateRaw ignores the field that replaces this
	member, err := archive.CreateRaw(&header)
	if err != nil {
		return err
	}
	_, err = compressed.WriteTo(member)
	return err
}
