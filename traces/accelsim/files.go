package accelsim

import "path/filepath"

// Files returns the files that a trace is read from: its list and the kernels' files, or just one kernel's.
// If the list is faulty, it returns that alone, with the error.
func Files(path string) ([]string, error) {
	files := []string{listIn(path)}
	if kernelPattern.MatchString(filepath.Base(files[0])) {
		return files, nil
	}
	l, err := readList(path)
	if err != nil {
		return files, err
	}
	for _, name := range l.names {
		files = append(files, filepath.Join(l.root.Name(), name))
	}
	return files, l.root.Close()
}
