// OpenCode 2's server is not told who its client is. Only one that `run --standalone` has started can find out.
function isStartedByRun() {
  try {
    if (process.platform === "linux") return readFileSync(`/proc/${process.ppid}/cmdline`, "utf8").includes("\0run\0")
    return spawnSync("ps", ["-o", "args=", "-p", `${process.ppid}`], { encoding: "utf8" }).stdout.includes(" run ")
  } catch {
    return false
  }
}

// What both generations do with a session's events. `show` is left out where this process has no screen.
function watch(cwd, unattended, prompt, show) {
  const parents = new Map()
  const contexts = new Map() // by session: asked for once, so that the prompt's cached prefix holds
  const root = (session) => (parents.has(session) ? root(parents.get(session)) : session)

  function tell(event, fields) {
    const { context, notice, reminder } = hook(event, { cwd, unattended, screen: Boolean(show), ...fields })
    if (notice) show(notice)
    if (reminder) prompt(fields.session_id, reminder).catch(() => {})
    return context
  }

  return {
    created(session, parent) {
      if (parent) parents.set(session, parent)
    },
    call(session, tool_name, tool_input, tool_use_id) {
      const agent_id = parents.has(session) ? session : ""
      return { cwd, session_id: root(session), agent_id, tool_name, tool_input, tool_use_id }
    },
    finished(session) {
      if (!contexts.has(root(session))) return // one server can hold the sessions of many projects
      if (parents.has(session)) tell("SubagentStop", { session_id: root(session), agent_id: session })
      else tell("Stop", { session_id: session })
    },
    context(session) {
      const session_id = root(session)
      if (!contexts.has(session_id)) contexts.set(session_id, tell("SessionStart", { session_id }))
      return contexts.get(session_id)
    },
  }
}

export default {
  id: "afterwit",

  // OpenCode 1
  async server({ client, directory }) {
    const toast = (message) => client.tui.showToast({ body: { message, variant: "info" } }).catch(() => {})
    const prompt = async (id, text) => client.session.prompt({ path: { id }, body: { parts: [{ type: "text", text }] } })
    const isRun = process.argv.includes("run")
    const sessions = watch(directory, isRun, prompt, toast)
    // `run` exits as its turn ends, and no hook comes before that. So it is told of a check once that is due.
    const reminded = new Set()
    const early = (session_id) => {
      if (reminded.has(session_id) || !mayApply(directory, "ending")) return
      const { reminder } = hook("BeforeStop", { cwd: directory, session_id })
      if (reminder) reminded.add(session_id)
      return reminder && `${reminder} Do that after your last edit.`
    }
    const failed = new Set() // a turn that fails or is stopped goes idle too
    return {
      async event({ event: { type, properties } }) {
        if (type === "session.created") sessions.created(properties.info.id, properties.info.parentID)
        if (type === "session.error") failed.add(properties.sessionID)
        if (type === "session.idle" && !failed.delete(properties.sessionID)) sessions.finished(properties.sessionID)
      },
      async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
        const reason = beforeCall(sessions.call(sessionID, tool, args, callID))
        if (reason) throw new Error(reason)
      },
      async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
        const call = sessions.call(sessionID, tool, args, callID)
        const hint = afterCall(call, textOf(result?.output), Boolean(result?.metadata?.exit))
        const mayEdit = KINDS[tool] ? mayApply(directory, `result ${KINDS[tool]}`, [args]) : tool === "task"
        const reminder = isRun && mayEdit && !call.agent_id && early(sessionID)
        for (const text of [hint, reminder].filter(Boolean)) result.output += `\n${text}`
      },
      async "experimental.chat.system.transform"({ sessionID }, { system }) {
        const text = sessionID && sessions.context(sessionID)
        if (text) system.push(text)
      },
    }
  },

  // OpenCode 2
  async setup(ctx) {
    if (!ctx.session || !ctx.event) return // OpenCode 1 calls this too
    const prompt = async (sessionID, text) => ctx.session.prompt({ sessionID, text })
    const sessions = watch(ctx.location.directory, process.argv.includes("--stdio") && isStartedByRun(), prompt)
    await ctx.tool?.hook("execute.before", ({ tool, sessionID, id, input }) => {
      const reason = beforeCall(sessions.call(sessionID, tool, input, id))
      if (reason) throw new Error(reason)
    })
    await ctx.tool?.hook("execute.after", (event) => {
      const { tool, sessionID, id, input, result } = event
      if (!result) return // the tool threw, and has no result that could take a hint
      const text = afterCall(sessions.call(sessionID, tool, input, id), textOf(result.content), Boolean(result.metadata?.exit))
      const content = Array.isArray(result.content) ? result.content : [{ type: "text", text: textOf(result.content) }]
      if (text) event.result = { ...result, content: [...content, { type: "text", text: `\n${text}` }] }
    })
    await ctx.session.hook("context", ({ sessionID, system }) => {
      const text = sessions.context(sessionID)
      if (text) system.push({ type: "text", text })
    })
    const listen = async () => {
      for await (const { type, data } of ctx.event.subscribe()) {
        if (type === "session.created") sessions.created(data.sessionID, data.parentID)
        if (type === "session.execution.succeeded") sessions.finished(data.sessionID)
      }
    }
    listen().catch(() => {})
  },
}
