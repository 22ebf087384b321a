// Written by `afterwit install`, and removed by `afterwit uninstall`.
import { spawnSync } from "node:child_process"
import { existsSync, readFileSync, realpathSync } from "node:fs"
import { dirname, resolve } from "node:path"

const [PROGRAM, ...ARGUMENTS] = ["afterwit"]
const KINDS = {}

// The hook returns within milliseconds. Waiting for it means that a headless run cannot exit before it is called.
function hook(hook_event_name, fields) {
  try {
    if (process.env.AFTERWIT_INTERNAL) return {}
    const input = JSON.stringify({ hook_event_name, ...fields })
    const { stdout } = spawnSync(PROGRAM, ARGUMENTS, { input, encoding: "utf8", timeout: 10_000, windowsHide: true })
    const answer = JSON.parse(stdout || "{}")
    const { additionalContext: context, permissionDecisionReason: stop } = answer.hookSpecificOutput ?? {}
    return { context, stop, reminder: answer.reason, notice: answer.systemMessage, files: answer.files }
  } catch {
    return {}
  }
}

const sieves = new Map() // by folder: the files that may hold its sieve

// Whether some lesson may apply. For nearly every call none can, and no process is started.
function mayApply(cwd, moment, value) {
  try {
    if (!sieves.has(cwd)) sieves.set(cwd, hook("FindSieve", { cwd }).files ?? [])
    const file = sieves.get(cwd).find((path) => existsSync(path))
    const rows = (file && JSON.parse(readFileSync(file, "utf8").split("\n", 1)[0])[moment]) || []
    const texts = (one) => (one && typeof one === "object" ? Object.values(one).flatMap(texts) : [one])
    const given = texts(value).join("\n").replace(/\x1b\[[0-9;]*m/g, "")
    // As in deliver/sieve.py: each word between spaces, and a mark for each sign of a word that the shell may expand.
    const bare = given.replaceAll("$?", "").split(/[\s;&|()<>`]+/).filter((word) => /^=|[*?[]/.test(word) && !/['"]/.test(word))
    const marks = bare.flatMap((word) => [word[0], ...(word.match(/[*?[]/g) ?? [])])
    if (/(?<! 2)>(?!&|\/dev\/null)/.test(given)) marks.push("\x01>")
    if (/\s-\S*i/.test(given)) marks.push("\x01i")
    const spaced = ` ${given.replace(/[\s;&|()<>`'"=]/g, " ")} `
    const byName = spaced.replace(/bin\/|\\|\.exe|\.cmd|@/g, " ")
    const text = [given, spaced, byName, byName.replaceAll("3", " "), ...marks].join("\0")
    return rows.some((row) => row.every((word) => text.includes(word)))
  } catch {
    return false
  }
}

// Where the links in an edit's path lead, as far as that path exists.
function realPath({ cwd, tool_input }) {
  try {
    let path = resolve(cwd, tool_input.filePath ?? tool_input.path)
    while (!existsSync(path) && path !== dirname(path)) path = dirname(path)
    return realpathSync(path)
  } catch {
    return ""
  }
}

// Each takes { cwd, session_id, agent_id, tool_name, tool_input, tool_use_id }, and gives what to tell the model.
function beforeCall(call) {
  const kind = KINDS[call.tool_name]
  if (kind && mayApply(call.cwd, `call ${kind}`, [call.cwd, realPath(call), call.tool_input])) {
    return hook("PreToolUse", call).stop
  }
}

function afterCall(call, output, failed) {
  const kind = KINDS[call.tool_name]
  if (kind && mayApply(call.cwd, `result ${kind}`, [call.cwd, call.tool_input, output])) {
    return hook("PostToolUse", { ...call, [failed ? "error" : "tool_response"]: output }).context
  }
}

function textOf(content) {
  return Array.isArray(content) ? content.map((part) => part?.text ?? "").join("\n") : String(content ?? "")
}
