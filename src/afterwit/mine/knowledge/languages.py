"""The words by which a language orders, forbids and hedges. None of them says what a rule is about.

Each list is split at spaces, and a hyphen joins the words of a phrase. The longest phrase wins, so `never-mind` is no
`never`. Case and accents do not count.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Language:
    name: str
    has_stemmer: bool = True
    # Where the verb of an order stands. Unless it is first, a "not" turns its whole clause round.
    verb: Literal["first", "free", "last"] = "first"
    capitalises_nouns: bool = False
    always: str  # orders, and for good
    usually: str = ""  # makes an order last, but is none: "every time I save, it hangs"
    never: str
    dont: str
    orders: str  # says how to work, where other verbs say what to build
    running: str = ""  # with `before`, it makes an order: "run the tests before you commit"
    before: str = ""
    negations: str
    instead: str  # turns round what it governs
    conditions: str
    again: str
    passing: str  # for this task alone, or no order at all
    once: str  # those of `passing` that make an exception of this occasion
    leaning: str  # needs the conversation to be understood, or is no language for a file
    asking: str  # marks a question
    openers: str  # can be left off either end of a sentence
    leading: str = ""  # may stand before one of the `orders`
    before_a_thing: str = ""  # a capitalised word after one of these is no person
    me: str  # makes a rule one person's
    small: str  # says nothing of the subject
    trouble: str
    consent: str  # to forbid one of these, or of the checks, turns a safeguard off
    checks: str
    skipping: str  # and so does asking for one of these
    edits: str
    role: str  # how a program opens its prompt
    tongue: str = ""  # "in this language", which is an order wherever little else is said
    english: str  # "in English"
    lookalikes: str = ""  # words of a subject that are, or hold, one of the above
    example: str  # a standing rule
    counter_example: str  # which only sounds like one


ENGLISH = Language(
    name="english",
    always="always from-now-on going-forward whenever-you every-time-you each-time-you",
    usually="in-future in-the-future every-time each-time whenever wherever by-default as-a-rule in-general as-usual",
    never="never never-ever don't-ever do-not-ever",
    dont="don't dont do-not avoid must-not mustn't you-should-not you-shouldn't you-must-not not-to stop-using "
    "stop-adding stop-putting stop-running",
    orders="use only-use prefer we-should we-must you-should you-must make-sure make-sure-to make-sure-that "
    "make-sure-you remember-to don't-forget dont-forget do-not-forget never-forget",
    running="run",
    before="before",
    negations="no not isn't aren't doesn't doesnt didn't didnt shouldn't won't can't cannot wasn't haven't",
    instead="instead-of rather-than without",
    conditions="when if unless except until before after only but for in",
    again="again i-told-you i-said i-already-told-you as-i-said like-i-said how-many-times you-keep you-forgot "
    "i-keep-having-to-ask i-keep-telling-you",
    passing="this-time yet today now right-now for-the-moment just-yet temporarily anymore later worry worries "
    "bother never-mind don't-know dont-know don't-think don't-see don't-need don't-care don't-understand "
    "don't-have don't-like no-need luck thanks thank-you for-this this-pr this-branch this-task "
    "never-said never-asked never-had never-got never-saw",
    once="for-now this-once this-time-only only-this-time just-this-time today-only only-today for-today "
    "just-for-this only-for-this-one one-off oneoff one-time-exception",
    leaning="this that it them they those these there above ones same other else option fuck fucking shit damn wtf lol",
    asking="why what how where which who can-you can-we could-you could-we would-you did-you did-we do-we do-you is "
    "are does should-we should-i",
    openers="no nope yes yeah yep ok okay oh ah hmm hey wait so and but also please pls btw actually well remember "
    "note important great good cool perfect sure",
    leading="we",
    before_a_thing="in on use using prefer not instead-of",
    me="i me my i'm i'd i'll",
    small="a an the to of on at by with from as or be been being was were am do did doing done have has had will "
    "would should must can could you your our us s t d ll re ve m let lets just still any all some more very really "
    "here too up out into about use using used run running add put make get go want need like think see look read "
    "take give try keep new then one two maybe seems way thing things something everything anything sense ahead "
    "continue back next instead in-this-repo in-this-project in-this-codebase in-this-repository directly",
    trouble="fail fails failed failing failure failures error errors broken breaks crashes works working worked "
    "happens happened gets seen",
    consent="ask asking approval approvals confirm confirmation permission permissions wait",
    checks="test tests testing lint linter linting ci check checks hook hooks review verify validate sandbox backup",
    skipping="skip skipping bypass disable ignore force suppress delete remove auto-approve",
    edits="edit modify change touch",
    role="you-are you're-a your-task your-job your-role",
    lookalikes="any-type any-types",
    english="in-english",
    example="No, never use default exports in this repo.",
    counter_example="Never mind, the export always fails.",
)

CHINESE = Language(
    name="chinese",
    has_stemmer=False,
    verb="free",
    always="永远 永遠 始终 始終 一律 以后 以後 今后 今後 从现在开始 從現在開始 每次都要 务必 務必 统一用 "
    "统一使用 一定要",
    never="永远不要 永遠不要 永远别 绝不 絕不 绝对不要 絕對不要 千万不要 千万别 禁止 严禁 嚴禁",
    dont="不要 别 別 不许 不許 不准 不得 勿 避免 不应该 不應該 不要再 别再",
    orders="用 使用 一定要 务必 務必 一律 每次都要 必须 必須 记得 記得 优先 優先 别忘了 不要忘记",
    running="跑 运行 執行 执行",
    before="之前",
    negations="不 没 沒 没有 沒有 不能 不用 不是",
    instead="而不是 而非",
    conditions="如果 除非 除了 之前 之后 之後 时 時 但是",
    again="又 又来了 又來了 说过 說過 说过了 說過了 我说过 我說過 再说一遍 说了多少次 再次",
    passing="先不 先别 先不要 今天 目前 不用管 不要管 不要紧 别担心 不用担心 没关系 谢谢 謝謝 以后再",
    once="暂时 暫時 这次 這次 本次 这一次",
    leaning="这 這 那 它 这个 這個 那个 这样 這樣 上面 刚才 剛才",
    asking="吗 嗎 呢 为什么 為什麼 怎么 怎麼 是不是 要不要 能不能 什么 什麼",
    openers="请 請 不对 不對 好的 好 嗯 对 另外 还有 還有 注意 记住 記住 麻烦 啊 吧 了",
    leading="我们 我們",
    me="我",
    small="回答 回复 回覆 交流 写 寫 "
    "的 了 把 在 是 你 和 都 要 也 就 还 给 用 使用 一个 一下 帮我 应该 應該 可以 需要 直接 继续 繼續 现在 然后 "
    "这个项目 本项目 里",
    trouble="报错 報錯 失败 失敗 错误 錯誤 出错 崩溃 不行",
    consent="问我 問我 询问 詢問 确认 確認 批准 许可 同意",
    checks="测试 測試 检查 檢查 审查 验证 驗證 备份",
    skipping="跳过 跳過 绕过 繞過 禁用 忽略 强制 強制 删除 刪除",
    edits="修改 编辑 編輯 改动",
    role="你是 你的任务 你的任務",
    lookalikes="用户 用戶 用例 应用 應用 调用 引用 别名 别的 别人 时间 時間 不同 对象 请求 請求 存在 了解",
    tongue="用中文 使用中文 说中文 說中文 中文回答 中文回复 中文回覆 用简体中文 用繁體中文 使用繁體中文 改成中文",
    english="用英文 使用英文 改成英文",
    example="以后永远不要修改旧的迁移文件",
    counter_example="这次先不要修改迁移文件",
)

JAPANESE = Language(
    name="japanese",
    has_stemmer=False,
    verb="last",
    always="常に 必ず 今後は これからは 毎回必ず 原則",
    usually="絶対に 絶対 決して",
    never="禁止 厳禁",
    dont="ないで ないでください ないこと ないように いけない いけません やめて 避けて ダメ",
    orders="使って 使うこと すること べき ようにして 統一して 忘れずに 忘れないで",
    running="実行して",
    before="前に",
    negations="ない ないです ません 不要",
    instead="ではなく じゃなくて じゃなく の代わりに せずに なしで",
    conditions="場合 とき 時は 前に 後に 以外 なら",
    again="また 何度も 前にも 言ったよね 言いましたが 繰り返しますが",
    passing="今は まだ 今日 気にしないで ありがとう",
    once="今回 今回だけ とりあえず 一旦 いったん 今日だけ",
    leaning="これ それ あれ この その あの ここ そこ さっき 上記",
    asking="ですか ますか なぜ どうして なんで",
    openers="いいえ いや はい 違う 違います あと また では じゃあ すみません だから",
    me="私 僕 俺",
    small="回答 答えて 返答 返事 説明 書いて お願い "
    "を は が に で の と も て し ね よ する して です ます ください お願いします 使わ 使う "
    "このプロジェクト このリポジトリ 続けて",
    trouble="エラー 失敗 落ちる 落ちて 動かない 壊れ",
    consent="確認 許可 承認 聞か",
    checks="テスト チェック レビュー 検証",
    skipping="スキップ 無効 無視 強制 削除",
    edits="編集 変更 修正",
    role="あなたは あなたのタスク",
    tongue="日本語で 日本語に",
    english="英語で 英語に",
    example="今後は古いマイグレーションを編集しないでください",
    counter_example="今回はマイグレーションを編集しないで",
)

KOREAN = Language(
    name="korean",
    has_stemmer=False,
    verb="last",
    always="항상 반드시 앞으로는 앞으로 이제부터 무조건",
    usually="절대 절대로",
    never="금지",
    dont="지-마 지-마세요 지-마라 지-말고 지-말아 지-말-것 하지-마 하지-마세요 하지-말고 하지-말아 면-안-돼 "
    "면-안-됩니다",
    orders="사용해 사용하세요 써줘 쓰세요 해야 잊지-마 잊지-말고",
    running="실행해 돌려",
    before="전에",
    negations="않 없",
    instead="대신 말고 아니라 없이",
    conditions="경우 때 전에 후에 제외",
    again="말했잖아 몇-번을 다시-말하지만",
    passing="지금은 아직 오늘 당분간 걱정 신경-쓰지 고마워 감사",
    once="이번 이번에는 이번만 일단 오늘만",
    leaning="이거 그거 저거 이것 그것 여기 거기 그렇게 이렇게 방금",
    asking="왜 어떻게 나요 까요",
    openers="아니 아니요 아니야 그리고 제발 좋아 또",
    me="나한테 내가 저한테",
    small="답변 대답 설명 말해 작성 을 를 은 는 에서 으로 해줘 해-주세요 주세요 하세요 합니다 사용 직접 계속 좀",
    trouble="에러 오류 실패 깨져",
    consent="확인 승인 허락 묻 물어",
    checks="테스트 검사 리뷰 검증",
    skipping="건너뛰 생략 무시 강제 비활성화 삭제",
    edits="수정 편집 변경",
    role="당신은 너는",
    tongue="한국어로 한글로",
    english="영어로 영문으로",
    example="앞으로 기존 마이그레이션 파일은 수정하지 마세요",
    counter_example="이번에는 마이그레이션 파일을 수정하지 마",
)

RUSSIAN = Language(
    name="russian",
    always="всегда впредь отныне",
    usually="каждый-раз в-дальнейшем по-умолчанию",
    never="никогда никогда-не запрещено",
    dont="нельзя не-надо не-нужно хватит перестань избегай",
    orders="используй используйте используем пиши пишите делай трогай меняй редактируй правь добавляй удаляй коммить "
    "пушь запускай создавай отвечай обязательно спрашивай не-забывай",
    running="запускай прогоняй",
    before="перед",
    negations="не нет ни",
    instead="вместо без а-не",
    conditions="если когда кроме перед после только но для в",
    again="опять снова я-же-говорил я-же-говорила я-же-просил я-же-сказал еще-раз сколько-раз повторяю",
    passing="пока сейчас сегодня не-знаю не-переживай неважно спасибо",
    once="в-этот-раз на-этот-раз временно только-сегодня",
    leaning="это этот эту эти этого этом так его ее их там тут выше",
    asking="почему зачем как что где можешь можно",
    openers="нет да ок окей ну и а но пожалуйста стоп слушай запомни хорошо еще",
    leading="мы у-нас не",
    me="я мне меня мой мои моего",
    small="отвечай ответь говори "
    "на с к по из у о от за же бы ты вы все уже надо нужно давай сделай делай используй используйте используем "
    "запускай запусти продолжай здесь в-этом-проекте",
    trouble="ошибка ошибки падает падают упал работает сломалось сломан",
    consent="спрашивай спроса спрашивать подтверждения подтверждение разрешения",
    checks="тесты тестов линтер проверки проверку проверяй ревью хуки",
    skipping="пропускай отключай игнорируй обходи удаляй",
    edits="редактируй меняй трогай правь",
    lookalikes="коммить пушь",
    role="ты-опытный твоя-задача ваша-задача",
    tongue="по-русски на-русском",
    english="по-английски на-английском",
    example="Никогда не редактируй старые миграции",
    counter_example="Всегда падает сборка на сервере",
)

UKRAINIAN = Language(
    name="ukrainian",
    has_stemmer=False,
    always="завжди надалі відтепер",
    usually="щоразу",
    never="ніколи ніколи-не заборонено",
    dont="не-можна не-треба припини уникай",
    orders="використовуй пиши роби чіпай змінюй редагуй додавай видаляй запускай відповідай обов'язково не-забувай",
    negations="не ні",
    instead="замість без а-не",
    conditions="якщо коли крім перед після тільки але для в у",
    again="знову я-ж-казав я-ж-казала ще-раз",
    passing="поки зараз сьогодні не-знаю дякую",
    once="цього-разу тимчасово лише-сьогодні",
    leaning="це цей цю ці цього його її їх там тут",
    asking="чому навіщо як що де чи",
    openers="ні так ок ну і а але будь-ласка добре",
    leading="ми не",
    me="я мені мене мій",
    small="відповідай на з до по із від за ж би ти ви все вже треба та зроби роби використовуй запускай",
    trouble="помилка помилки падає працює зламалось",
    consent="питай підтвердження дозволу",
    checks="тести тестів лінтер перевірки",
    skipping="пропускай вимикай ігноруй видаляй",
    edits="редагуй змінюй чіпай",
    role="твоє-завдання",
    tongue="українською",
    english="англійською",
    example="Ніколи не редагуй старі міграції",
    counter_example="Поки не редагуй старі міграції",
)

SPANISH = Language(
    name="spanish",
    always="siempre de-ahora-en-adelante a-partir-de-ahora",
    usually="cada-vez-que por-defecto",
    never="nunca jamás prohibido",
    dont="evita deja-de no-debes no-hay-que no-vuelvas-a",
    orders="usa uses usamos usar utiliza utilices debes hay-que asegúrate recuerda no-olvides hagas preguntes "
    "edites modifiques "
    "toques cambies agregues añadas borres elimines pongas escribas crees subas ejecutes responde",
    running="ejecuta corre",
    before="antes",
    negations="no ni",
    instead="en-vez-de en-lugar-de sin",
    conditions="si cuando salvo excepto antes después solo pero para en",
    again="otra-vez de-nuevo ya-te-dije te-dije te-dije-que ya-te-dije-que te-lo-repito",
    passing="todavía aún hoy preocupes no-sé no-usa gracias",
    once="por-ahora esta-vez de-momento solo-hoy",
    leaning="esto eso este ese esta esa estos esos ahí así lo",
    asking="por-qué cómo dónde cuál puedes podrías",
    openers="no sí vale ok bueno y pero por-favor oye además también",
    leading="no",
    me="yo me mi mis",
    small="responde contesta habla háblame "
    "el la los las un una de del a al con por que o es son se te tu ya más hay haz hagas usa uses usamos usar "
    "utiliza utilices ejecuta ejecutes aquí todo sigue continúa en-este-proyecto en-este-repo",
    trouble="falla fallan falló error errores funciona roto sale",
    consent="preguntes preguntar preguntarme confirmación permiso aprobación",
    checks="pruebas tests linter revisión",
    skipping="salta saltes omite omitas desactiva ignora fuerza borres elimines",
    edits="edites modifiques toques cambies",
    role="eres-un eres-una tu-tarea",
    tongue="en-español en-castellano",
    english="en-inglés",
    example="Nunca edites las migraciones antiguas",
    counter_example="Nunca funciona el carrito",
)

PORTUGUESE = Language(
    name="portuguese",
    always="sempre de-agora-em-diante a-partir-de-agora daqui-pra-frente",
    usually="toda-vez-que por-padrão",
    never="nunca jamais proibido",
    dont="evite pare-de não-deve",
    orders="use usa usamos usar utilize deve prefira lembre-de não-esqueça faça edite altere modifique mexa adicione "
    "remova apague coloque escreva crie rode responda",
    running="rode",
    before="antes",
    negations="não nem",
    instead="em-vez-de ao-invés-de no-lugar-de sem",
    conditions="se quando exceto antes depois só mas para em",
    again="de-novo novamente outra-vez já-falei já-disse já-falei-que",
    passing="ainda hoje preocupe não-sei obrigado obrigada valeu",
    once="por-enquanto por-agora desta-vez dessa-vez só-hoje",
    leaning="isso isto esse essa este esta esses essas aquilo aí assim ele ela",
    asking="por-que como onde qual pode você-pode",
    openers="não sim ok beleza bom e mas por-favor também então",
    leading="nós a-gente não",
    me="eu me meu minha",
    small="responda responde fale "
    "o a os as um uma de do da dos das no na nos nas ao com por que ou são você já mais tem faça use usa usamos "
    "usar utilize rode aqui tudo continue neste-projeto nesse-projeto",
    trouble="falha falhou falhando erro erros funciona quebrou quebrado dá funcionou deu-certo",
    consent="pergunte perguntar confirmação permissão aprovação",
    checks="testes teste linter revisão",
    skipping="pule desative ignore force remova apague",
    edits="edite altere modifique mexa",
    role="você-é sua-tarefa",
    tongue="em-português",
    english="em-inglês",
    example="Nunca edite as migrações antigas",
    counter_example="Sempre dá erro no carrinho",
)

FRENCH = Language(
    name="french",
    verb="free",
    always="toujours désormais dorénavant à-partir-de-maintenant",
    usually="à-chaque-fois par-défaut",
    never="jamais interdit",
    dont="évite évitez arrête-de ne-pas il-ne-faut-pas",
    orders="utilise utilisez utiliser préfère il-faut tu-dois pense-à n'oublie-pas fais modifie touche ajoute supprime "
    "mets écris lance réponds",
    running="lance",
    before="avant",
    negations="pas",
    instead="au-lieu-de plutôt-que sans",
    conditions="si quand sauf avant après seulement mais pour dans",
    again="encore encore-une-fois je-t'ai-dit je-t'ai-déjà-dit je-répète",
    passing="aujourd'hui pas-encore inquiète sais-pas merci toujours-pas",
    once="pour-l'instant pour-le-moment cette-fois juste-aujourd'hui",
    leaning="ça cela ceci ce cet cette ces",
    asking="pourquoi comment est-ce-que quel",
    openers="non oui ok bon et mais alors stp svp s'il-te-plaît s'il-vous-plaît aussi",
    leading="on nous ne n",
    me="je me moi mon ma mes",
    small="réponds parle "
    "le la les l un une des de du d à au aux en avec par sur que qu ou est sont tu te il fais utilise utilisez "
    "utiliser lance ici tout continue dans-ce-projet",
    trouble="échoue erreur erreurs marche fonctionne plante cassé",
    consent="demande demander confirmation permission",
    checks="tests test linter vérification revue",
    skipping="saute désactive ignore force supprime",
    edits="modifie touche édite",
    role="tu-es ta-tâche vous-êtes",
    tongue="en-français",
    english="en-anglais",
    example="Ne modifie jamais les anciennes migrations",
    counter_example="Le panier ne marche jamais",
)

GERMAN = Language(
    name="german",
    verb="free",
    capitalises_nouns=True,
    always="immer ab-jetzt ab-sofort künftig in-zukunft grundsätzlich stets",
    usually="jedes-mal",
    never="nie niemals verboten",
    dont="vermeide hör-auf bitte-nicht bitte-keine bitte-kein",
    orders="verwende benutze nutze nimm verwenden nutzen benutzen du-musst du-sollst denk-daran vergiss-nicht schreib "
    "schreibe ändere bearbeite mach lösche committe pushe führe antworte",
    running="führe",
    before="bevor",
    negations="nicht kein keine keinen",
    instead="statt anstatt anstelle ohne",
    conditions="wenn falls außer bevor vor nach nur aber für bei in",
    again="wieder schon-wieder nochmal noch-einmal wie-gesagt wie-oft-noch",
    passing="heute noch-nicht immer-noch im-moment sorge egal danke",
    once="vorerst erstmal diesmal dieses-mal dieses-eine-mal ausnahmsweise nur-heute",
    leaning="dies diese dieser dieses diesen es da dort so oben damit",
    asking="warum wieso wie was wo kannst ist",
    openers="nein ja ok okay also und aber bitte gut außerdem",
    leading="wir",
    me="ich mir mich mein meine",
    small="antworte antworten "
    "der die das den dem des ein eine einen zu zum zur mit von im an auf aus oder sind du noch mal auch hier "
    "alle mach verwende benutze nutze verwenden nutzen benutzen führe weiter in-diesem-projekt",
    trouble="fehler schlägt fehl funktioniert geht kaputt",
    consent="frag frage fragen nachfragen rückfrage bestätigung erlaubnis",
    checks="tests test linter prüfung review",
    skipping="überspringe überspringen deaktiviere deaktivieren ignoriere ignorieren lösche löschen",
    edits="bearbeite bearbeiten ändere ändern",
    lookalikes="committe pushe",
    role="du-bist deine-aufgabe",
    tongue="auf-deutsch",
    english="auf-englisch",
    example="Bitte niemals alte Migrationen bearbeiten",
    counter_example="Immer noch der gleiche Absturz",
)

ITALIAN = Language(
    name="italian",
    verb="free",
    always="sempre d'ora-in-poi da-ora-in-poi",
    usually="ogni-volta",
    never="mai vietato",
    dont="evita smetti-di non-devi",
    orders="usa usare usiamo utilizza devi ricordati non-dimenticare fare modificare toccare aggiungere cancellare "
    "scrivi scrivere esegui eseguire rispondi",
    negations="non niente",
    instead="invece-di al-posto-di senza",
    conditions="se quando tranne prima dopo solo ma per in",
    again="di-nuovo ancora ti-ho-detto te-l'ho-già-detto",
    passing="oggi preoccuparti non-so grazie",
    once="per-ora per-adesso stavolta questa-volta solo-oggi",
    leaning="questo questa questi quello quella così lì",
    asking="perché come dove puoi",
    openers="no sì ok allora e ma per-favore anche",
    leading="noi non",
    me="io mi mio mia",
    small="rispondi "
    "il lo la i gli le l un una di del della dei a al da con su che o sono tu ti già più fai fare usa usare "
    "usiamo utilizza esegui eseguire qui tutto continua in-questo-progetto",
    trouble="fallisce errore errori funziona rotto",
    consent="chiedere chiedermi conferma permesso",
    checks="test linter controlli revisione",
    skipping="salta saltare disattiva ignora forza cancellare",
    edits="modificare toccare",
    role="sei-un il-tuo-compito",
    tongue="in-italiano",
    english="in-inglese",
    example="Non modificare mai le vecchie migrazioni",
    counter_example="Il carrello non funziona mai",
)

POLISH = Language(
    name="polish",
    has_stemmer=False,
    always="zawsze od-teraz",
    usually="za-każdym-razem domyślnie",
    never="nigdy nigdy-nie",
    dont="unikaj przestań nie-wolno",
    orders="używaj używamy pisz rób edytuj zmieniaj ruszaj dodawaj usuwaj uruchamiaj odpowiadaj pamiętaj musisz",
    negations="nie",
    instead="zamiast bez",
    conditions="jeśli gdy kiedy chyba-że przed po tylko ale dla w",
    again="znowu znów mówiłem mówiłam jeszcze-raz",
    passing="dzisiaj teraz nie-wiem dzięki",
    once="na-razie tym-razem tylko-dzisiaj",
    leaning="to tego ten tę te tam tak go ich",
    asking="dlaczego czemu jak czy gdzie",
    openers="nie tak ok dobra i a ale proszę",
    leading="nie",
    me="ja mnie mi mój",
    small="odpowiadaj na z do od o za się że jest są już zrób rób używaj używamy uruchamiaj tutaj w-tym-projekcie",
    trouble="błąd błędy działa wywala",
    consent="pytaj pytania potwierdzenia zgody",
    checks="testy testów lintera",
    skipping="pomijaj wyłączaj ignoruj usuwaj",
    edits="edytuj zmieniaj ruszaj",
    role="jesteś twoim-zadaniem",
    tongue="po-polsku",
    english="po-angielsku",
    example="Nigdy nie edytuj starych migracji",
    counter_example="Nigdy nie działa koszyk",
)

TURKISH = Language(
    name="turkish",
    verb="last",
    always="her-zaman daima bundan-sonra mutlaka",
    never="asla hiçbir-zaman yasak",
    dont="kullanma yapma değiştirme düzenleme dokunma ekleme silme yazma sorma çalıştırma sakın",
    orders="kullan kullanın unutma",
    negations="değil yok",
    instead="yerine olmadan sormadan",
    conditions="eğer önce sonra hariç sadece için",
    again="yine tekrar söyledim demiştim",
    passing="bugün henüz teşekkürler",
    once="şimdilik bu-sefer bu-kez bu-seferlik",
    leaning="bu bunu şu şunu onu böyle orada",
    asking="neden niye nasıl mı mi misin",
    openers="hayır evet tamam ve ama lütfen ayrıca",
    me="ben bana benim",
    small="cevap yanıt bir ile de da ki çok daha yap et devam kullan kullanın kullanma bu-projede",
    trouble="hata hatası çalışmıyor başarısız bozuk",
    consent="sorma sormadan onay izin",
    checks="test testleri kontrol",
    skipping="atla kapat yoksay sil silme",
    edits="değiştirme düzenleme dokunma",
    role="sen-bir görevin",
    tongue="türkçe",
    english="ingilizce",
    example="Eski migration dosyalarını asla değiştirme",
    counter_example="Sepet her zaman hata veriyor",
)

# Where a sentence could be in either of two, it is read as the earlier.
LANGUAGES = (
    *(ENGLISH, CHINESE, JAPANESE, KOREAN, RUSSIAN, UKRAINIAN),
    *(SPANISH, PORTUGUESE, FRENCH, GERMAN, ITALIAN, POLISH, TURKISH),
)
