# Western words and forms that no rule gives: standard -> {western: probability}.
# `words` are lemmas, and keep their endings; "lemma/category" narrows one. `forms` stand as they are.
# The rules apply on top, so izan needs no izen. The probabilities are estimates.
format: 1

vocabulary:
  - name: western-variant
    source: lekeitiondare.eus, Aldaerak
    words:
      ardo: {ardau: 0.4, ardao: 0.2}
      beltz: {baltz: 0.7}
      berri: {barri: 0.7}
      belar: {bedar: 0.6}
      bigun: {biun: 0.1}
      elur: {edur: 0.6}
      eman: {emon: 0.8}
      gutxi: {gitxi: 0.6}
      gezur: {guzur: 0.6}
      giltzurrun: {guntzurrun: 0.5}
      ilar: {idar: 0.4}
      ipurdi: {eperdi: 0.3}
      igeri: {igiri: 0.3}
      etzan/verb: {etzun: 0.3}
      gazta: {gaztai: 0.5}
      hemezortzi: {hamazortzi: 0.6}
      hezur: {azur: 0.5}
      mutur: {mustur: 0.4}
      txerri: {txarri: 0.7}
      korapilo: {morapilo: 0.3}
      zilar: {zidar: 0.5}
      eskuin: {eskoi: 0.1}
      dantza: {jantza: 0.2}
      jabe: {jaube: 0.3}
      tipula: {kipula: 0.5, kinpula: 0.2}
      ile: {ule: 0.6}
      larru: {narru: 0.4}
      zentzu: {zentzun: 0.4}
      arreba: {arraba: 0.1}
      guzti: {duzti: 0.08}
      hamaika: {hamaka: 0.2}
      inguru: {ingiru: 0.06}
      zenbat: {zeinbat: 0.1, zemat: 0.15, zenbet: 0.03}
      zulo: {zilo: 0.1}
      nolako: {zelako: 0.5, zelango: 0.35}
      hemen: {hamen: 0.25, emen: 0.1}
    forms:
      ote: {ete: 0.7}
      ere: {be: 0.8, ebe: 0.03, bere: 0.02}
      baina: {baia: 0.1, baino: 0.01, bana: 0.03}

  - name: western-variant
    source: train sentences of HiTZ's dialectal XNLI
    words:
      egin: {ein: 0.55, in: 0.03}
      handi: {haundi: 0.45}
      berdin: {bardin: 0.6}
      desberdin: {desbardin: 0.6}
      ezberdin: {ezbardin: 0.6}
      erraz: {errez: 0.5}
      zehatz: {zihetz: 0.1}
      jende: {jente: 0.55}
      denbora: {denpora: 0.6}
      ahizpa: {ahizta: 0.6}
      nagusi: {nausi: 0.3}
      bidali: {bialdu: 0.45, bidaldu: 0.1, bieldu: 0.05}
      eduki: {euki: 0.7}
      erabaki: {erabagi: 0.5}
      begiratu: {begitu: 0.35, beitu: 0.3}
      aipatu: {aitatu: 0.4, aitetu: 0.1}
      atera: {atara: 0.3, etara: 0.1}
      irten: {urten: 0.7}
      dena: {dana: 0.8}
      gabe: {baga: 0.05}
      horrelako: {holako: 0.4, holango: 0.4}
      honelako: {honango: 0.3, holako: 0.2}
      halako: {halango: 0.4}
      inoiz: {inoz: 0.5}
      noiz: {noz: 0.4}
      non: {nun: 0.6}
      inon: {inun: 0.5}
      berriro: {barriro: 0.6}
      garagardo: {garagardau: 0.4}
      gustuko: {gustoko: 0.5}
      norbait: {norbaitx: 0.02}
      delako: {dalako: 0.6}
    forms:
      nola: {zelan: 0.75, zela: 0.02}
      horrela: {holan: 0.7, horrelan: 0.05, hola: 0.05}
      honela: {honan: 0.35, holan: 0.25, honelan: 0.1}
      hala: {halan: 0.6}
      nolabait: {zelanbait: 0.7}
      oraindik: {ondino: 0.45, oindino: 0.2, oraindino: 0.1, oindik: 0.05, ondinok: 0.05, oinddio: 0.03}
      oraingoan: {oingoan: 0.5}
      horixe: {hoixe: 0.6}
      batere: {bape: 0.4, bat be: 0.05}
      batere ez: {bapez: 0.5}
      ia: {ixa: 0.3}
      eta: {ta: 0.2}
      harekin: {haregaz: 0.5, hareaz: 0.2}
      hartan: {haretan: 0.6}
      haiek: {hareek: 0.4, harek: 0.2, haik: 0.05}
      haien: {hareen: 0.6}
      horiek: {horreek: 0.4, horrek: 0.06, hoiek: 0.1, hoik: 0.05}
      horietan: {horreetan: 0.4, horretan: 0.05, hoietan: 0.1}
      hala ere: {halanda be: 0.5, halan da be: 0.1, halan be: 0.2, halandabe: 0.05}
      batez ere: {batez be: 0.7, batezbe: 0.05}
      lehen: {len: 0.05}

  - name: western-variant
    source: unsourced
    words:
      ukitu: {ikutu: 0.6}
      ireki: {edegi: 0.1, iriki: 0.15, idigi: 0.03}
      ebaki: {ebagi: 0.5}
      jaiki: {jagi: 0.6}
      eraiki: {eregi: 0.2}
      igo: {igon: 0.6, igen: 0.05}
      igaro: {igaron: 0.1}
      ipini: {imini: 0.3}
      erabili: {ebali: 0.05}
      ezagutu: {ezautu: 0.2, ezetu: 0.03}
      ahaztu: {aztu: 0.1, ahaztau: 0.02}
      bilatu: {bilau: 0.2}
      piztu: {biztu: 0.15}
      berritu: {barritu: 0.6}
      berriztatu: {barriztatu: 0.3, barriztau: 0.4}
      handitu: {haunditu: 0.45}
      gutxitu: {gitxitu: 0.6}
      sinetsi: {sinistu: 0.5, sinestu: 0.2}
      beldurtu: {bildurtu: 0.6}
      beldur: {bildur: 0.6}
      irabazi: {irebazi: 0.05}
      irakin: {irikin: 0.2}
      jaitsi: {jatsi: 0.3}
      elkar: {alkar: 0.6}
      elkarte: {alkarte: 0.5}
      elkartu: {alkartu: 0.5}
      elkarrizketa: {alkarrizketa: 0.5}
      izter: {iztar: 0.3}
      eliza: {eleiza: 0.4, elexa: 0.1, eleixa: 0.1}
      euskara: {euskera: 0.7}
      erdara: {erdera: 0.7}
      anaia: {anai: 0.1, anaje: 0.03}
      andre: {andra: 0.6}
      burdina: {burdin: 0.2}
      lore: {lora: 0.5}
      arrazoi: {errazoi: 0.3}
      arraro: {raro: 0.1}
      arrautza: {arraultza: 0.2}
      sagar: {saar: 0.03}
      ahalegin: {alegin: 0.3}
      hilabete: {hilebete: 0.3}
      lehenengo: {lelengo: 0.35, lehelengo: 0.1, lenengo: 0.1}
      gehiago: {geixau: 0.1, geiau: 0.05}
      gutxiago: {gitxiago: 0.6}
      gutxien: {gitxien: 0.6}
      nahiko: {naiko: 0.05}
      bakoitz: {bakotx: 0.2}
      bestelako: {bestelango: 0.4}
      nondik: {nundik: 0.6}
      nonbait: {nunbait: 0.5}
      noizbait: {nozbait: 0.3}
      edonon: {edonun: 0.5}
      laster: {laister: 0.15}
      oraintxe: {ointxe: 0.5, ontxe: 0.2}
      zergatik: {zegaitik: 0.35, zergaitik: 0.3}
      aurten: {aurton: 0.3}
      iaz: {igaz: 0.5}
      joan: {jun: 0.08, fan: 0.03}
      egon: {eon: 0.1}
      ohe: {oge: 0.3}
      telebista: {telebisiño: 0.2, telebisino: 0.2}
      kexatu: {kejatu: 0.1, kejau: 0.3}
      gain: {gan: 0.4}
      pertsona: {persona: 0.3}
      segundo: {segundu: 0.4}
      momentu: {momento: 0.1}
      gogoratu: {gogoatu: 0.02}
      jaurti: {jaurtigi: 0.1}
    forms:
      bestela: {bestelan: 0.5}
      inola: {inolan: 0.3, ezelan: 0.4}
      inolako: {ezelako: 0.3, ezelango: 0.2, inolango: 0.2}
      edonola: {edozelan: 0.7}
      berriz: {barriz: 0.7}
      berehala: {berehalan: 0.3}
      horrelaxe: {holantxe: 0.7}
      honelaxe: {honantxe: 0.4, holantxe: 0.3}
      halaxe: {halantxe: 0.7}
      baita ere: {baita be: 0.6}
      ere bai: {bebai: 0.3}
      ere ez: {bez: 0.3, bebez: 0.1}
      zeozer: {zeoze: 0.2, zerozer: 0.05}
      ezer ere: {ezebe: 0.3}
      ezer ere ez: {ezebez: 0.3}
      edo: {o: 0.02, ero: 0.02}
      bat: {bet: 0.02}
      batzuk: {batzuek: 0.02}
      batzuetan: {batzutan: 0.5}
      hark: {harek: 0.6}
      hartara: {haretara: 0.6}
      hartako: {haretako: 0.6}
      hartatik: {haretatik: 0.6}
      hartaz: {haretaz: 0.6}
      hari: {hareri: 0.5}
      horri: {horreri: 0.5}
      honi: {honeri: 0.5}
      hauek: {honeek: 0.4, honek: 0.06, honeik: 0.05}
      hauen: {honeen: 0.5}
      hauei: {honeei: 0.2, honeeri: 0.3, honeri: 0.1}
      hauekin: {honeekaz: 0.3, honekaz: 0.3, honeekin: 0.1}
      hauetan: {honeetan: 0.5}
      hauetako: {honeetako: 0.5}
      hauetara: {honeetara: 0.5}
      hauetatik: {honeetatik: 0.5}
      horien: {horreen: 0.5, hoien: 0.1}
      horiei: {horreei: 0.2, horreeri: 0.3, horreri: 0.1}
      horiekin: {horreekaz: 0.3, horrekaz: 0.3, horreekin: 0.1}
      horietako: {horreetako: 0.5, horretako: 0.05, hoietako: 0.1}
      horietara: {horreetara: 0.5}
      horietatik: {horreetatik: 0.5}
      haiei: {hareei: 0.2, hareeri: 0.3}
      haiekin: {hareekaz: 0.3, harekaz: 0.2, hareekin: 0.1}
      haietan: {hareetan: 0.5}
      haietako: {hareetako: 0.5}
      haietara: {hareetara: 0.5}
      haietatik: {hareetatik: 0.5}
      haientzat: {hareentzat: 0.3, hareentzako: 0.2}
      berarekin: {beragaz: 0.6}
      zuekin: {zuekaz: 0.5}
      batzuekin: {batzukaz: 0.4, batzuekaz: 0.3}
      batzuei: {batzuri: 0.2, batzueri: 0.3}
      horretan: {hortan: 0.1}
      honetan: {hontan: 0.1}
      hogeita: {hogeta: 0.5}
      berrogeita: {berrogeta: 0.5}
      hirurogeita: {hirurogeta: 0.5}
      laurogeita: {larogeta: 0.4, laurogeta: 0.2}
      laurogei: {larogei: 0.5}
      gainera: {ganera: 0.4}
      nire: {nere: 0.15}
      niri: {neri: 0.15}
      nirea: {nerea: 0.15}
      niretzat: {neretzat: 0.08, neretzako: 0.08}
      hori: {hoi: 0.05}
      gero: {geo: 0.04}
      inork: {inok: 0.4}
      nork: {nok: 0.4}
      zertan: {zetan: 0.4}
      zertarako: {zetarako: 0.4, zetako: 0.2}
      zertaz: {zetaz: 0.3}
      ezertarako: {ezetarako: 0.4, ezetako: 0.2}
      baduzu: {bozu: 0.15}
      badakizu: {bakizu: 0.3}
      badakit: {bakit: 0.2}
      oraingo: {oingo: 0.5}
      orain arte: {oinarte: 0.1}
      badaezpada: {badaezpadan: 0.3}
      eskerrik asko: {eskerrikasko: 0.1}

  - name: western-variant
    source: lekeitiondare.eus, Lexikoa
    words:
      bariku: {barixaku: 0.3}
      aitita: {aitaita: 0.15}
      amama: {amuma: 0.4}
    forms:
      hura: {ha: 0.7}
      legez: {lez: 0.35}

  - name: western-variant
    source: train lines of Ahotsak's transcripts (Mungia, Bermeo)
    forms:
      ez dakit: {eztaitx: 0.05, ez daitz: 0.02}

  # Usual variants that are also other standard words. They are replaced only on evidence from their context.
  - name: western-homograph
    source: train sentences of HiTZ's dialectal XNLI
    words:
      orain: {oin: 0.45}

  - name: western-homograph
    source: unsourced
    words:
      labe: {laba: 0.4}
    forms:
      batzuek: {batzuk: 0.4}

  # Synonyms: other words with the same meaning. Dictionaries list them, but no text is changed to them by default.
  - name: western-word
    synonyms: true
    source: lekeitiondare.eus, Lexikoa
    words:
      apaiz: {abade: 0.4}
      itzali: {amatatu: 0.2, amatau: 0.3}
      gosari: {armozu: 0.3}
      hitz: {berba: 0.7}
      hizkera: {berbeta: 0.4}
      garesti: {karu: 0.4}
      triku: {kirikino: 0.4}
      ukuilu: {korta: 0.4}
      baratze: {ortu: 0.5}
      maindire: {izara: 0.3}
      eraman: {eroan: 0.75}
      astearte: {martitzen: 0.6}
      asteazken: {eguazten: 0.6}
      ostegun: {eguen: 0.4}
      ostiral: {bariku: 0.4, barixaku: 0.2}
      larunbat: {zapatu: 0.6}
      igande: {domeka: 0.6}
      otsail: {zezeil: 0.2}
      martxo: {marti: 0.3}
      ekain: {bagil: 0.2}
      uztail: {garagarril: 0.2}
      azaro: {zemendi: 0.2}
      aitona: {aitita: 0.5, aitaita: 0.1, aitite: 0.1}
      amona: {amama: 0.4, amuma: 0.3}
    forms:
      bezala: {legez: 0.3, lez: 0.15}

  - name: western-word
    synonyms: true
    source: lekeitiondare.eus, Aldaerak
    words:
      utzi: {itxi: 0.5, laga: 0.15}
      marrubi: {mailuki: 0.3}
      inurri: {txindurri: 0.4}
      eskuin: {eskuma: 0.5}
      mihi: {min: 0.03}
      txiki: {txiker: 0.12}

  - name: western-word
    synonyms: true
    source: train sentences of HiTZ's dialectal XNLI
    words:
      atera: {urten: 0.3}
      erori: {jausi: 0.6}
      nahi: {gura: 0.55}
      zail: {gatx: 0.4}
      gabe: {barik: 0.5, bako: 0.1}
      honelako: {honako: 0.02}
      gaizki: {txarto: 0.7}
      berriro: {barriz: 0.05}
      paregabe: {parebako: 0.4}
      zerbait: {zeozer: 0.6, zer edo zer: 0.05, zeoze: 0.1}
      norbait: {nonor: 0.3, baten bat: 0.1}
    forms:
      nolanahi: {edozelan: 0.7}
      haiek: {harexek: 0.05}
      horiek: {horrexek: 0.03}
      horietan: {horrexetan: 0.1}
      hala ere: {halan eta guztiz be: 0.02}
      lehen: {lehenengo: 0.1, lelengo: 0.1}
      izanez gero: {izan ezkero: 0.7}

  - name: western-word
    synonyms: true
    source: unsourced
    words:
      ireki: {zabaldu: 0.05}
      eseri: {jezarri: 0.3, jesarri: 0.3}
      aurkitu: {topatu: 0.1, topau: 0.25}
      irakurri: {leidu: 0.1}
      idatzi: {eskribidu: 0.05}
      ulertu: {entendidu: 0.05}
      jarraitu: {segidu: 0.1}
      itxaron: {itxoin: 0.1}
      piztu: {isiotu: 0.1, izetu: 0.1}
      jaitsi: {bajatu: 0.1, bajau: 0.15}
      eutsi: {autsi: 0.03}
      hautsi: {apurtu: 0.1}
      hiri: {uri: 0.15}
      emakume: {andra: 0.15}
      behatz: {atzamar: 0.2}
      hatz: {atzamar: 0.4}
      nahiko: {nahikoa: 0.05}
      nonbait: {nonon: 0.1}
      noizbait: {noiz edo noiz: 0.05}
      ongi: {ondo: 0.3}
      agian: {beharbada: 0.03, igual: 0.15, akaso: 0.1}
      berandu: {belu: 0.15}
      momentu: {memento: 0.1}
      dirudien: {emoten dauen: 0.3}
      arnasa: {arnas: 0.1}
      oroitu: {akordau: 0.2}
      gogoratu: {akordau: 0.15}
      amaitu: {akabau: 0.05}
      saiatu: {alegindu: 0.05, ahalegindu: 0.05}
      iruditu: {begitandu: 0.1}
      ordaindu: {pagau: 0.1}
      itxi: {zarratu: 0.15}
    forms:
      bestela: {ostantzean: 0.1, osterantzean: 0.1}
      berehala: {beingoan: 0.1}
      omen: {ei: 0.6}
      hauek: {honexek: 0.03}
      horietako: {horreetariko: 0.05}
      haiei: {eureri: 0.1, eurei: 0.1}
      haiekin: {eurekaz: 0.1, eurakaz: 0.1}
      beraiek: {eurak: 0.4, eurek: 0.3}
      beraien: {euren: 0.3}
      beraiekin: {eurakaz: 0.3, eurekaz: 0.3, eurakin: 0.1}
      beraiei: {eurei: 0.2, eureri: 0.3, eurari: 0.1}
      zuekin: {zuokaz: 0.1}
      zuek: {zuok: 0.15, zeuok: 0.05}

  # Standard words that western writers prefer. Dictionaries do not list them.
  - name: western-usage
    synonyms: true
    reading_only: true
    source: train sentences of HiTZ's dialectal XNLI; lekeitiondare.eus, Lexikoa
    words:
      haur: {ume: 0.5}
      lan/noun: {behar: 0.1}
      bildu: {batu: 0.4}
      azkar: {arin: 0.3}
      bezalako: {moduko: 0.6, lako: 0.1}
      jarri: {ipini: 0.2, imini: 0.1}
      haragi: {okela: 0.3}
      iritsi: {heldu: 0.1, ailegatu: 0.1, ailegau: 0.15, allegau: 0.1}
    forms:
      bezala: {moduan: 0.4, modura: 0.05}
      ondoren: {ostean: 0.5}
      aldiz: {bider: 0.3, bidar: 0.2}
      bezain: {beste: 0.2}
      dirudi: {emoten dau: 0.6}
      badirudi: {emoten dau: 0.6}
      zirudien: {emoten eban: 0.5}
      bazirudien: {emoten eban: 0.5}
      duela: {orain dala: 0.4, oin dala: 0.3}
