const BAR = 30

/** On a terminal, a bar that is redrawn in place. Elsewhere, a line for each fifth of the work. */
export function showProgress(done, total, things) {
  const line = `${done} of ${total} ${things}`
  if (process.stdout.isTTY) {
    const bar = '█'.repeat(Math.floor((BAR * done) / total)).padEnd(BAR, '░')
    process.stdout.write(`${bar} ${line}${done < total ? '\r' : '\n'}`)
  } else if (done === total || done % Math.ceil(total / 5) === 0) {
    console.log(line)
  }
}
