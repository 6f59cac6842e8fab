"""Words for how people are tied to each other, and for what they do."""

FAMILY = (
    r"(?:ex-)?(?:wife|husband|spouse|partner|fianc[eé]e?|(?:girl|boy)friend)|(?:step-?|grand|god|half-)?(?:mother|father|mom|mum|dad|"
    r"parent|son|daughter|child|kid|sister|brother)s?|children|siblings?|twins?|grand[mp]a|granny|aunt|auntie|uncle|cousins?|"
    r"nieces?|nephews?|in-laws?|mommy|mummy|daddy|marriage|wedding"
)
KIN = rf"{FAMILY}|ex|nan|(?:room|flat|house)(?:mate|ie)s?|neighbou?rs?|friends?|buddy|baby|sis|bro"
COLLEAGUES = (
    r"(?:boss|manager|supervisor|director|lead|head|deputy|assistant|secretary|agent|intern|apprentice|trainee|colleague|"
    r"co-?worker|teammate|co-?founder|client|customer|employee|employer|successor|predecessor|replacement|mentor|student|"
    r"landlord|landlady|tenant|doctor|dentist|lawyer|accountant|teacher|coach|contact|counterpart|report|hire|namesake)s?"
)
OCCUPATIONS = (
    r"(?:\w+(?:ologist|ician|therapist)|actor|actress|administrator|analyst|architect|artist|author|baker|banker|barista|boss|builder|"
    r"captain|carpenter|cashier|ceo|cfo|chef|clerk|consultant|cook|cto|dancer|designer|detective|developer|director|doctor|driver|"
    r"economist|editor|engineer|farmer|founder|journalist|judge|lawyer|lecturer|librarian|manager|mechanic|nurse|officer|owner|painter|"
    r"pharmacist|photographer|pilot|plumber|president|priest|producer|professor|programmer|receptionist|reporter|researcher|"
    r"scientist|secretary|singer|soldier|solicitor|student|surgeon|teacher|translator|vet|waiter|waitress|writer|"
    r"accountant|adviser|auditor|barber|bookkeeper|caretaker|cleaner|coach|curator|dentist|inspector|instructor|interpreter|"
    r"investigator|midwife|paramedic|poet|postdoc|supervisor|surveyor|tailor|trainer|worker)s?"
)
