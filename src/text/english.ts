const words = (text: string): string[] => text.trim().split(/\s+/);

/** Words that say nothing of what a query is about. The single letters and stubs are what contractions leave. */
export const STOP_WORDS = new Set(
  words(`
    a about above after again all also am an and any are as at be because been before being below between both but by
    can could did do does doing done down during each ever for from had has have having he her here hers herself him
    himself his how i if in into is it its itself just me might more most must my myself no nor not of off on once only
    or other our ours ourselves out over own same shall she should so some such than that the their theirs them
    themselves then there these they this those through to too under until up us very was we were what when where which
    while who whom whose why will with would you your yours yourself yourselves
    d ll m re s t v ve aren couldn didn doesn don hadn hasn haven isn shouldn wasn weren wouldn`),
);

/** Words that few other languages have, and few English sentences lack. */
export const SIGN_OF_ENGLISH = /\b(?:the|and|of|that|with|this|you|are|have|from|it|for|what|your)\b/i;

/** An accented letter, or a little word of another language in Latin letters. */
export const SIGN_OF_OTHER_LANGUAGE =
  /[\u00c0-\u024f]|(?<!\S)(?:[wzy]|na|je|se|der|das|den|dem|und|mit|ist|eine?|zu|im|l[aeo]s?|el|en|et|des?|une?|il|di|che|con|och|att|ja|az|egy|ve|bir) /i;

/** Forms that a stemmer cannot lead back to their word. Those with a common second meaning (left, rose) are omitted. */
export const IRREGULAR_FORMS = new Map(
  words(`
    become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught
    child:children choose:chose,chosen come:came deal:dealt dig:dug draw:drew,drawn drink:drank,drunk
    drive:drove,driven eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought find:found fly:flew,flown,flies
    foot:feet forget:forgot,forgotten freeze:froze,frozen get:got,gotten give:gave,given go:went,gone,goes
    grow:grew,grown hang:hung hear:heard hide:hid,hidden hold:held keep:kept know:knew,known learn:learnt lend:lent
    lose:lost make:made man:men mean:meant meet:met mouse:mice pay:paid ride:rode,ridden run:ran say:said see:saw,seen
    seek:sought sell:sold send:sent shoot:shot show:shown sing:sang,sung sit:sat sleep:slept speak:spoke,spoken
    spend:spent stand:stood steal:stole,stolen swim:swam,swum take:took,taken teach:taught tell:told think:thought
    throw:threw,thrown tooth:teeth understand:understood wake:woke,woken wear:wore,worn wife:wives win:won woman:women
    write:wrote,written`).flatMap((entry) => {
    const [word = "", ...forms] = entry.split(/[:,]/);
    return forms.map((form): [string, string] => [form, word]);
  }),
);

export const ASKS_WHEN =
  /^\W*(?:since |until )?when\b|\bhow long\b|\b(?:what|which) (?:year|month|week|day|date|time)\b/i;
export const TELLS_WHEN =
  /\b(?:yesterday|tomorrow|tonight|ago|last|next|recently|since|week(?:end)?s?|months?|years?|[a-z]+days?|\d{4}|\d\d?:\d\d|january|february|march|april|june|july|august|september|october|november|december)\b/i;
